# What ./dev package and ./dev gpu-bundle need beside the toolchain.
name: nncv-packaging
channels:
  - conda-forge
dependencies:
  - patchelf
  - rattler-build
  # For trying the completions
  - fish
  - zsh
