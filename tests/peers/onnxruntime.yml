name: nncv-onnxruntime
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - onnx==1.22.*
      - onnxruntime
