name: nncv-paddle3
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - paddlepaddle==3.3.1
      - setuptools
