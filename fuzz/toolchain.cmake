# Clang with both sanitizers and libFuzzer's counters, against the libraries that environment.yml installs for GCC.
set(target x86_64-conda-linux-gnu)
foreach(language C CXX)
  set(CMAKE_${language}_FLAGS_INIT
      "--target=${target} --gcc-toolchain=$ENV{NNCV_ENV} --sysroot=$ENV{NNCV_ENV}/${target}/sysroot")
endforeach()
foreach(kind EXE MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-L$ENV{NNCV_ENV}/lib -Wl,-rpath,$ENV{NNCV_ENV}/lib")
endforeach()

string(JOIN " " CMAKE_CXX_FLAGS_SANITIZE_INIT
       -fsanitize=address,undefined,fuzzer-no-link -gline-tables-only
       # What costs much to compile, and has little to find here.
       -fno-sanitize=vptr,function,object-size -fsanitize-address-use-after-return=never
       -fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/unchecked.txt
       -fsanitize-coverage-ignorelist=${CMAKE_CURRENT_LIST_DIR}/uncounted.txt
       # Abseil and Protocol Buffers must keep the layouts and the mangled names that they were built with.
       -DNDEBUG -DNDEBUG_SANITIZER -fclang-abi-compat=17
       # Else ccache cannot hold what uses a precompiled header.
       -Xclang -fno-pch-timestamp)

# oneDNN is linked to GNU's OpenMP, and a program can have only one. For that one, Clang leaves our loops on one thread.
set(OpenMP_CXX_FLAGS -fopenmp=libgomp CACHE STRING "")
set(OpenMP_CXX_LIB_NAMES gomp CACHE STRING "")
set(OpenMP_gomp_LIBRARY $ENV{NNCV_ENV}/lib/libgomp.so CACHE FILEPATH "")
set(OpenMP_C_FLAGS -fopenmp=libgomp CACHE STRING "")
set(OpenMP_C_LIB_NAMES gomp CACHE STRING "")
