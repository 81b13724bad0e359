find_package(Python 3.12 QUIET COMPONENTS Interpreter Development.Module Development.SABIModule)
if(Python_FOUND)
  find_package(nanobind 2.12 CONFIG QUIET HINTS $ENV{NNCV_NANOBIND})
endif()
if(NOT nanobind_FOUND)
  message(STATUS "The Python module is left out: it needs Python 3.12 and nanobind")
  return()
endif()

nanobind_add_module(nncv_python STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE arrays.cpp module.cpp)
target_link_libraries(nncv_python PRIVATE nncv_cli nlohmann_json::nlohmann_json)
target_link_options(nncv_python PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL)
set_target_properties(nncv_python PROPERTIES OUTPUT_NAME _native)
set_target_properties(nanobind-static-abi3 PROPERTIES UNITY_BUILD OFF COMPILE_WARNING_AS_ERROR OFF)

# The wheel's package is a folder like the tarball's, with these at its top.
install(TARGETS nncv_python DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY nncv/ DESTINATION . COMPONENT python EXCLUDE_FROM_ALL PATTERN __pycache__ EXCLUDE)
