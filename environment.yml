name: nncv
channels:
  - conda-forge
dependencies:
  # Toolchain. GCC stays at 14, the newest that nvcc 13.0 accepts.
  - gxx_linux-64=14
  - cmake
  - ninja
  - ccache
  - mold
  # Libraries
  - cli11
  - flatbuffers
  - fmt
  - hdf5
  - indicators
  - leptonica
  - libboost-headers
  - libgrpc
  - libhwy
  - libjpeg-turbo
  - libonnx=1.22
  - libpng
  - libprotobuf
  - libsndfile
  - libtiff
  - libwebp-base
  - libzip
  - nlohmann_json
  - onednn=3.13=omp*
  - pugixml
  - re2
  - simdjson
  - yaml-cpp
  - zlib
  # Tests and linters
  - gtest
  - rapidcheck
  - parallel
  - clang-22
  - clang-tools=22
  - shellcheck
  - python=3.12
  - pip
