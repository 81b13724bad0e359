name: nncv-caffe2
channels:
  - conda-forge
dependencies:
  - python=3.9
  - pip
  - pip:
      - future
      - numpy<1.24
      - protobuf<3.21
      - six
      - torch==1.10.2
