# A later Python than the wheel was built for, with the frameworks that share a process with it.
name: nncv-neighbours
channels:
  - conda-forge
dependencies:
  - python=3.13
  - distributed
  - pip
  - pytest
  - pytorch-cpu
  - pip:
      - onnx
      - onnxruntime
      - paddlepaddle==3.3.1
      - setuptools
