name: nncv-paddle2
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - numpy<2
      - paddlepaddle==2.6.2
      - setuptools
