cmake_minimum_required(VERSION 3.28)
project(nncv VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
option(CMAKE_UNITY_BUILD "Compile each subfolder as one unit, which halves a first build" ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Plug-ins link the folders that they use, and show nothing but their entry point.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
# Once installed, nncv finds its libraries where the build did. If CMake had to change that search path on the way, it
# would pad it with an empty entry, which stands for the current folder.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

find_package(CLI11 CONFIG REQUIRED)
find_package(dnnl CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(hwy CONFIG REQUIRED)
find_package(indicators CONFIG REQUIRED)
find_package(JPEG REQUIRED)
find_package(libzip CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(PNG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(pugixml CONFIG REQUIRED)
find_package(re2 CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(TIFF REQUIRED)
find_package(WebP CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
find_library(FlatBuffers_LIBRARY flatbuffers REQUIRED)
find_program(FlatBuffers_COMPILER flatc REQUIRED)
find_library(Leptonica_LIBRARY leptonica REQUIRED)
find_library(SndFile_LIBRARY sndfile REQUIRED)
find_path(Boost_INCLUDE_DIR boost/version.hpp REQUIRED)
include_directories(SYSTEM ${Boost_INCLUDE_DIR})

# In a model, signed integers wrap.
add_compile_options(-Wall -Wextra -Wpedantic -fwrapv)
# An index out of range must stop the program, not give a wrong number.
add_compile_definitions(_GLIBCXX_ASSERTIONS)

# Parsing these takes half of a small file's compile time.
set(precompiled_headers
    <algorithm> <cmath> <complex> <filesystem> <functional> <map> <memory> <numeric> <optional> <ranges> <set> <span>
    <variant> <boost/unordered/unordered_flat_map.hpp> <boost/unordered/unordered_flat_set.hpp> <fmt/format.h>
    <fmt/ranges.h>)

# Headers and templates cost more than a file's own code, so the files of a subfolder share them.
function(nncv_unite_subfolders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source ${ARGN})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} unit)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
endfunction()

# A folder is a library of all the sources under it, so a new file needs no entry here. Plug-ins are built apart.
# Folders with the same flags share a precompiled header. fuzz/CMakeLists.txt gives them different ones.
function(nncv_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "COMPILED_LIKE" "USES;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/${name}/(main\\.cpp$|.*/plugin/)")
  add_library(nncv_${name} STATIC ${sources})
  target_include_directories(nncv_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(nncv_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
  if(arg_COMPILED_LIKE AND NOT CMAKE_BUILD_TYPE STREQUAL Sanitize)
    target_precompile_headers(nncv_${name} REUSE_FROM nncv_${arg_COMPILED_LIKE})
  else()
    target_precompile_headers(nncv_${name} PRIVATE ${precompiled_headers})
  endif()
  # Highway includes each of its files again for every vector width.
  list(FILTER sources EXCLUDE REGEX /runner/cpu/vector/)
  nncv_unite_subfolders(nncv_${name} ${sources})
endfunction()

# A source can then include FILE.inc, which is the file as a string.
function(nncv_embed target)
  foreach(file ${ARGN})
    file(READ ${file} text)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(CONFIGURE OUTPUT embedded/${file}.inc CONTENT "R\"nncv(@text@)nncv\"\n" @ONLY)
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/embedded)
endfunction()

add_custom_target(nncv_plugins)
# runner/plugin.h says how these are loaded.
function(nncv_plugin name)
  add_library(nncv_plugin_${name} MODULE ${ARGN})
  target_include_directories(nncv_plugin_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(nncv_plugin_${name} PROPERTIES OUTPUT_NAME ${name} PREFIX "" UNITY_BUILD OFF
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/nncv)
  target_link_options(nncv_plugin_${name} PRIVATE LINKER:--as-needed)
  add_dependencies(nncv_plugins nncv_plugin_${name})
  install(TARGETS nncv_plugin_${name} DESTINATION lib/nncv)
endfunction()

file(GLOB_RECURSE schemas CONFIGURE_DEPENDS formats/*.proto)
set(tflite_schema ${PROJECT_SOURCE_DIR}/formats/tflite/file.fbs)
add_custom_command(OUTPUT schemas/formats/tflite/file_generated.h DEPENDS ${tflite_schema}
                   COMMAND ${FlatBuffers_COMPILER} --cpp -o schemas/formats/tflite ${tflite_schema})
add_library(nncv_schemas STATIC ${schemas} ${PROJECT_BINARY_DIR}/schemas/formats/tflite/file_generated.h)
protobuf_generate(TARGET nncv_schemas IMPORT_DIRS ${PROJECT_SOURCE_DIR} PROTOC_OUT_DIR ${PROJECT_BINARY_DIR}/schemas)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/schemas)
target_include_directories(nncv_schemas SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/schemas)
target_link_libraries(nncv_schemas PUBLIC protobuf::libprotobuf ${FlatBuffers_LIBRARY})

nncv_folder(graph USES fmt::fmt)
nncv_folder(formats USES nncv_graph PRIVATE nncv_schemas ONNX::onnx ONNX::onnx_proto HDF5::HDF5 libzip::zip
            nlohmann_json::nlohmann_json simdjson::simdjson JPEG::JPEG PNG::PNG TIFF::TIFF WebP::webp
            WebP::webpdemux yaml-cpp::yaml-cpp ${Leptonica_LIBRARY} ${SndFile_LIBRARY})
nncv_folder(reference USES nncv_graph PRIVATE re2::re2)
nncv_folder(passes COMPILED_LIKE graph USES nncv_reference)
nncv_folder(runner COMPILED_LIKE reference USES nncv_passes PRIVATE hwy::hwy ${CMAKE_DL_LIBS})
nncv_folder(converters COMPILED_LIKE graph USES nncv_formats nncv_passes)
nncv_folder(inputs COMPILED_LIKE graph USES nncv_converters)
nncv_folder(validators COMPILED_LIKE graph USES nncv_inputs nncv_runner)
nncv_embed(nncv_converters converters/torch/code/helpers.py)
nncv_embed(nncv_validators validators/judge/frameworks.py)
nncv_folder(jobs COMPILED_LIKE graph USES nncv_validators PRIVATE nlohmann_json::nlohmann_json)
nncv_embed(nncv_jobs jobs/page/model.js jobs/page/page.css jobs/page/page.html jobs/page/page.js jobs/page/picture.js)
# The library that lays a page out. It holds its own licences, which so come with every page.
find_file(DAGRE_SCRIPT dagre.js HINTS ENV NNCV_DAGRE PATHS /usr/lib/python3/dist-packages/xstatic/pkg/dagre/data)
if(DAGRE_SCRIPT)
  file(READ ${DAGRE_SCRIPT} dagre)
else()
  message(STATUS "HTML pages are left out: they need dagre.js")
endif()
file(CONFIGURE OUTPUT embedded/dagre.js.inc CONTENT "R\"nncv(@dagre@)nncv\"\n" @ONLY)
nncv_folder(cli COMPILED_LIKE graph USES nncv_jobs
            PRIVATE CLI11::CLI11 indicators::indicators nlohmann_json::nlohmann_json pugixml::pugixml)
# Only kernels are worth the longer compile.
foreach(kernels nncv_reference nncv_runner)
  target_compile_options(${kernels} PRIVATE $<$<CONFIG:Release>:-O2>
                         -fno-trapping-math $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
endforeach()

# For --version. These libraries tell theirs only in a header, or to pkg-config.
function(nncv_read_version variable header macro)
  find_file(${variable}_FILE ${header} REQUIRED)
  file(STRINGS ${${variable}_FILE} line REGEX "^#define ${macro} ")
  string(REGEX MATCHALL "[0-9]+" numbers "${line}")
  list(JOIN numbers . ${variable})
  return(PROPAGATE ${variable})
endfunction()
nncv_read_version(Boost_VERSION boost/version.hpp BOOST_LIB_VERSION)
nncv_read_version(FlatBuffers_VERSION flatbuffers/base.h "FLATBUFFERS_VERSION_[A-Z]+")
nncv_read_version(JPEG_TURBO_VERSION jconfig.h LIBJPEG_TURBO_VERSION)
nncv_read_version(Leptonica_VERSION leptonica/allheaders.h "LIBLEPT_[A-Z]+_VERSION")
cmake_path(REPLACE_FILENAME SndFile_LIBRARY pkgconfig/sndfile.pc OUTPUT_VARIABLE SndFile_FACTS)
file(STRINGS ${SndFile_FACTS} SndFile_VERSION REGEX "^Version: ")
string(REPLACE "Version: " "" SndFile_VERSION ${SndFile_VERSION})
configure_file(cli/built_with.h.in generated/cli/built_with.h)
target_include_directories(nncv_cli PRIVATE ${PROJECT_BINARY_DIR}/generated)

add_executable(nncv cli/main.cpp)
target_link_libraries(nncv PRIVATE nncv_cli)
# Protocol Buffers names some eighty libraries, and each one that is loaded slows the start.
target_link_options(nncv PRIVATE LINKER:--as-needed)
install(TARGETS nncv)
install(FILES CHANGELOG.md LICENSE README.md DESTINATION share/doc/nncv)
install(DIRECTORY docs DESTINATION share/doc/nncv)
add_subdirectory(man)
add_subdirectory(python)

# Each plug-in but oneDNN's looks for its own libraries, and is left out if they are missing.
file(GLOB plugins CONFIGURE_DEPENDS runner/*/plugin/CMakeLists.txt)
foreach(plugin ${plugins})
  cmake_path(GET plugin PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(fuzz)
endif()
