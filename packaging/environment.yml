# What ./dev package and ./dev gpu-bundle need beside the toolchain.
name: nncv-packaging
channels:
  - conda-forge
dependencies:
  - patchelf>=0.19
  - rattler-build
  # For trying the completions
  - fish
  - zsh
