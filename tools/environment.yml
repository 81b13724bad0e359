name: nncv-web-linter
channels:
  - conda-forge
dependencies:
  - biome=2.4
