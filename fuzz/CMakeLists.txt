# Only the preset "sanitize" builds this folder. Other builds know its files so that the linter does.
set(CMAKE_UNITY_BUILD OFF)
add_library(nncv_mutator OBJECT EXCLUDE_FROM_ALL message_pieces.cpp mutator.cpp text_pieces.cpp)
target_link_libraries(nncv_mutator PRIVATE nncv_graph protobuf::libprotobuf)
add_library(nncv_sanitizers OBJECT EXCLUDE_FROM_ALL sanitizers.cpp)
add_executable(nncv_fuzz EXCLUDE_FROM_ALL main.cpp targets.cpp)
target_link_libraries(nncv_fuzz PRIVATE nncv_jobs nncv_mutator)
if(NOT CMAKE_BUILD_TYPE STREQUAL Sanitize)
  return()
endif()

target_link_options(nncv_fuzz PRIVATE -fsanitize=fuzzer)
target_compile_options(nncv_mutator PRIVATE -O1 -fno-sanitize=all -Wno-unused-command-line-argument)
foreach(program nncv nncv_tests nncv_fuzz)
  target_sources(${program} PRIVATE $<TARGET_OBJECTS:nncv_sanitizers>)
endforeach()

# Optimizing doubles the time to compile, so it is kept for the code that all else calls and for the vector loops.
target_compile_options(nncv_graph PRIVATE -O1)
file(GLOB vector_loops ${PROJECT_SOURCE_DIR}/runner/cpu/vector/*.cpp)
set_source_files_properties(${vector_loops} TARGET_DIRECTORY nncv_runner
                            PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)

# Clang comes without omp.h.
file(GLOB gcc_headers $ENV{NNCV_ENV}/lib/gcc/*/*/include)
target_compile_options(nncv_plugin_onednn PRIVATE -idirafter${gcc_headers})
