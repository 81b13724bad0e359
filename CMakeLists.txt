cmake_minimum_required(VERSION 3.28)
project(nncv VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(CLI11 CONFIG REQUIRED)
find_package(dnnl CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(libzip CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)

add_compile_options(-Wall -Wextra -Wpedantic)
# An index out of range must stop the program, not give a wrong number.
add_compile_definitions(_GLIBCXX_ASSERTIONS)

# Parsing these takes half of a typical file's compile time.
set(precompiled_headers
    <algorithm> <cmath> <complex> <filesystem> <functional> <map> <memory> <numeric> <optional> <ranges> <set> <span>
    <unordered_map> <unordered_set> <variant> <fmt/format.h> <fmt/ranges.h>)

# A folder is a library of all the sources under it, so a new file needs no entry here.
function(nncv_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(nncv_${name} STATIC ${sources})
  target_include_directories(nncv_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(nncv_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
  target_precompile_headers(nncv_${name} PRIVATE ${precompiled_headers})
endfunction()

file(GLOB_RECURSE schemas CONFIGURE_DEPENDS formats/*.proto)
add_library(nncv_schemas STATIC ${schemas})
protobuf_generate(TARGET nncv_schemas IMPORT_DIRS ${PROJECT_SOURCE_DIR} PROTOC_OUT_DIR ${PROJECT_BINARY_DIR}/schemas)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/schemas)
target_include_directories(nncv_schemas SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/schemas)
target_link_libraries(nncv_schemas PUBLIC protobuf::libprotobuf)

nncv_folder(graph USES fmt::fmt)
nncv_folder(formats USES nncv_graph PRIVATE nncv_schemas ONNX::onnx ONNX::onnx_proto HDF5::HDF5 libzip::zip
            nlohmann_json::nlohmann_json)
nncv_folder(runner USES nncv_graph PRIVATE DNNL::dnnl OpenMP::OpenMP_CXX)
nncv_folder(converters USES nncv_formats nncv_runner)
nncv_folder(validators USES nncv_converters)
nncv_folder(cli USES nncv_validators PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
# Only kernels are worth the longer compile. In a model, signed integers wrap.
target_compile_options(nncv_runner PRIVATE $<$<CONFIG:Release>:-O2> -fvect-cost-model=dynamic -fwrapv)
target_compile_definitions(nncv_cli PRIVATE NNCV_VERSION="${PROJECT_VERSION}")

add_executable(nncv cli/main.cpp)
target_link_libraries(nncv PRIVATE nncv_cli)
install(TARGETS nncv)

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
