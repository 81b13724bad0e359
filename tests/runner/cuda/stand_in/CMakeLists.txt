# The plug-in's own objects, linked against the stand-in. test-device/bin/nncv is nncv with that for its GPU, so that
# anything that judges nncv can judge this path.
set(prefix ${PROJECT_BINARY_DIR}/test-device)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(nncv_stand_in MODULE ${sources})
target_link_libraries(nncv_stand_in PRIVATE nncv_cuda_host ${CUDA_cudart_LIBRARY})
target_precompile_headers(nncv_stand_in PRIVATE ${precompiled_headers})
target_compile_options(nncv_stand_in PRIVATE -O2 -Wno-psabi)
get_filename_component(toolkit_libraries ${CUDA_nvrtc_LIBRARY} DIRECTORY)
find_file(CUDA_DRIVER_STUB libcuda.so HINTS ${toolkit_libraries}/stubs ${toolkit_libraries}/../lib64/stubs REQUIRED)
target_compile_definitions(nncv_stand_in PRIVATE NNCV_DRIVER_STUB="${CUDA_DRIVER_STUB}")
foreach(call CreateDescriptor DestroyDescriptor Finalize GetAttribute SetAttribute)
  target_link_options(nncv_stand_in PRIVATE LINKER:--wrap=cudnnBackend${call})
endforeach()
# What the stand-in defines goes before the libraries' own. The frontend names more of them, but does not call it.
target_link_options(nncv_stand_in PRIVATE LINKER:-Bsymbolic LINKER:--gc-sections)
set_target_properties(nncv_stand_in PROPERTIES OUTPUT_NAME cuda PREFIX "" UNITY_BUILD OFF
                      LIBRARY_OUTPUT_DIRECTORY ${prefix}/lib/nncv)

add_custom_command(OUTPUT ${prefix}/bin/nncv COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:nncv> ${prefix}/bin/nncv
                   COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:nncv_plugin_onednn> ${prefix}/lib/nncv/onednn.so
                   DEPENDS nncv nncv_plugin_onednn)
add_custom_target(nncv_on_stand_in ALL DEPENDS ${prefix}/bin/nncv nncv_stand_in)
add_dependencies(nncv_tests nncv_on_stand_in)
