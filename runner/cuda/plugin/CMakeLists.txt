find_package(CUDAToolkit 12.0 QUIET GLOBAL)
find_path(CUDNN_INCLUDE_DIR cudnn_graph.h HINTS ${CUDAToolkit_INCLUDE_DIRS})  # New in cuDNN 9.
find_library(CUDNN_LIBRARY NAMES cudnn libcudnn.so.9 HINTS ${CUDAToolkit_LIBRARY_DIR})
find_path(CUDNN_FRONTEND_INCLUDE_DIR cudnn_frontend.h HINTS ENV NNCV_CUDNN_FRONTEND)
if(NOT (CUDAToolkit_NVCC_EXECUTABLE AND TARGET CUDA::cublasLt AND TARGET CUDA::nvrtc AND CUDNN_INCLUDE_DIR
        AND CUDNN_LIBRARY AND CUDNN_FRONTEND_INCLUDE_DIR))
  message(STATUS "The CUDA plug-in is left out: it needs the CUDA toolkit, cuDNN 9 and cudnn-frontend")
  return()
endif()

set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
set(CMAKE_CUDA_STANDARD 20)
# Code for 8.6 also runs on 8.9. Later cards compile the PTX that comes with 9.0.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 86-real 90)
endif()
enable_language(CUDA)

add_library(nncv_cuda_kernels OBJECT kernels.cu)
target_include_directories(nncv_cuda_kernels PRIVATE ${PROJECT_SOURCE_DIR})
# The code that nvcc generates is not pedantic C++.
set_target_properties(nncv_cuda_kernels PROPERTIES COMPILE_OPTIONS "" CUDA_VISIBILITY_PRESET hidden)

# The tests link these objects against a stand-in for a card.
add_library(nncv_cuda_host OBJECT cublas.cpp cudnn.cpp gpu.cpp stream.cpp)
set_target_properties(nncv_cuda_host PROPERTIES UNITY_BUILD OFF)
target_include_directories(nncv_cuda_host SYSTEM PUBLIC ${CUDNN_INCLUDE_DIR} PRIVATE ${CUDNN_FRONTEND_INCLUDE_DIR})
target_link_libraries(nncv_cuda_host PUBLIC nncv_runner CUDA::cublasLt CUDA::nvrtc ${CUDNN_LIBRARY})

nncv_plugin(cuda $<TARGET_OBJECTS:nncv_cuda_kernels>)
target_link_libraries(nncv_plugin_cuda PRIVATE nncv_cuda_host CUDA::cudart_static)
target_link_options(nncv_plugin_cuda PRIVATE LINKER:--no-undefined LINKER:--gc-sections)
# The frontend only describes graphs, and optimizing it would double the longest compile of all.
set_source_files_properties(cudnn.cpp PROPERTIES COMPILE_OPTIONS "-O0;-ffunction-sections"
                            COMPILE_DEFINITIONS CUDNN_FRONTEND_SKIP_JSON_LIB)
