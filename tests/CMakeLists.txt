find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/runner/cuda/stand_in/")
add_executable(nncv_tests ${sources})
target_link_libraries(nncv_tests PRIVATE nncv_cli nncv_schemas GTest::gmock_main rapidcheck ONNX::onnx ONNX::onnx_proto
                                         nlohmann_json::nlohmann_json)
target_precompile_headers(nncv_tests PRIVATE ${precompiled_headers} <gmock/gmock.h>)
target_compile_options(nncv_tests PRIVATE -O0)
nncv_unite_subfolders(nncv_tests ${sources})
# RapidCheck finds the running property through a static that it must share with its library.
set_target_properties(nncv_tests PROPERTIES CXX_VISIBILITY_PRESET default)
add_test(NAME nncv_tests COMMAND nncv_tests)

add_dependencies(nncv_tests nncv nncv_manual nncv_plugins)
if(TARGET nncv_cuda_host)
  add_subdirectory(runner/cuda/stand_in)
endif()

# Each folder must link, whole, against nothing but the folders that it may use.
file(CONFIGURE OUTPUT empty_main.cpp CONTENT "int main() {}\n")
foreach(folder graph reference passes formats runner converters inputs validators jobs)
  add_executable(links_${folder} ${CMAKE_CURRENT_BINARY_DIR}/empty_main.cpp)
  target_link_libraries(links_${folder} PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,nncv_${folder}>)
  set_target_properties(links_${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
