name: nncv-nnabla
channels:
  - conda-forge
dependencies:
  - python=3.10
  - pip
  - pip:
      - nnabla==1.39.0
