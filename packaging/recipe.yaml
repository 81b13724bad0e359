# The conda package, for rattler-build. It has no CUDA plug-in.
package:
  name: nncv
  version: 0.1.0

source:
  path: ..

build:
  script:
    file: build_conda.sh
    env:
      NNCV_DAGRE: ${{ env.get("NNCV_DAGRE", default="") }}
      CMAKE_BUILD_PARALLEL_LEVEL: ${{ env.get("NNCV_JOBS", default="") }}
  dynamic_linking:
    overlinking_behavior: error

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake
    - ninja
    - python
  host:
    - cli11
    - flatbuffers
    - fmt
    - hdf5 * nompi*
    - indicators
    - leptonica
    - libabseil
    - libboost-headers
    - libgomp
    - libgrpc
    - libhwy
    - libjpeg-turbo
    - libonnx 1.22.*
    - libpng
    - libprotobuf
    - libsndfile
    - libtiff
    - libwebp-base
    - libzip
    - nlohmann_json
    - onednn 3.13.* omp*
    - pugixml
    - re2
    - simdjson
    - yaml-cpp
    - zlib
  run:
    # nncv keeps oneDNN on the calling thread through this OpenMP.
    - libgomp
    - onednn * omp*
  ignore_run_exports:
    from_package:
      - zlib

tests:
  - script:
      - tests/install/commands "$PREFIX"
      - tests/install/completions "$PREFIX"
    requirements:
      run:
        - fish
        - zsh
    files:
      source:
        - testdata/digits*
        - tests/install/

about:
  summary: Checks, compares, converts and runs ONNX, TFLite, NNP, PaddlePaddle and Caffe2 models
  license: Apache-2.0
  license_file:
    - LICENSE
    - NOTICES
