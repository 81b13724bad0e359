// The `.safetensors` format: the length of a JSON header, that header, and the elements of each tensor that it lists.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/io/files.h"
#include "graph/tensors/tensor.h"

namespace nncv {

struct NamedTensor {
  std::string name;
  Tensor tensor;
  bool operator==(const NamedTensor&) const = default;
};

struct Safetensors {
  /// In the header's order, and no two of one name.
  std::vector<NamedTensor> tensors = {};
  /// The header's `__metadata__`.
  std::map<std::string, std::string> metadata = {};
};

bool is_safetensors(std::string_view bytes);

/// The format has no strings, no complex128 and no integers narrower than a byte. It takes 4-bit floats only in pairs.
bool safetensors_can_hold(const Tensor& tensor);

/// Checks every size against the file, and touches only the header.
Safetensors read_safetensors(const Bytes& file);

/// The same contents give the same bytes. Every tensor is aligned, so that reading it needs no copy.
void write_safetensors(const Path& path, const Safetensors& contents);

}  // namespace nncv
