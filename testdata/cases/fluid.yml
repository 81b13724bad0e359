name: nncv-fluid
channels:
  - conda-forge
dependencies:
  - python=3.7
  - pip
  # The OpenCV that Paddle 1.8 imports links to these.
  - glib
  - xorg-libsm
  - xorg-libxext
  - xorg-libxrender
  - pip:
      - numpy==1.19.5
      - paddlepaddle==1.8.5
      - protobuf==3.19.6
