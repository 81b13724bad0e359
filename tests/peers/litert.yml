name: nncv-litert
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - ai-edge-litert==2.4.1
