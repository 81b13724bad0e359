#!/usr/bin/env bash
# How recipe.yaml builds nncv.
set -euo pipefail

if ! grep -qF "project(nncv VERSION $PKG_VERSION " CMakeLists.txt; then
  echo "recipe.yaml has another version than CMakeLists.txt" >&2
  exit 1
fi
python packaging/notices.py "$PREFIX" >NOTICES

read -ra conda_settings <<<"$CMAKE_ARGS"
cmake -B build -G Ninja "${conda_settings[@]}" -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O1 -DNDEBUG" \
  -DCMAKE_INSTALL_PREFIX="$PREFIX" -DBUILD_TESTING=OFF \
  -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON -DCMAKE_REQUIRE_FIND_PACKAGE_gRPC=ON
cmake --build build
cmake --install build --strip
cp NOTICES "$PREFIX/share/doc/nncv"
