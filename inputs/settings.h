// What `-i [NAME=]SOURCE` says.
#pragma once

#include "graph/model.h"

namespace nncv {

struct InputSetting {
  enum class Kind { tensors, image, records, values };
  /// The position of the input that it names.
  std::optional<int64_t> input;
  /// A path, or the values themselves.
  std::string source;
  Kind kind;
};

InputSetting parse_setting(const Model& model, const std::string& text);

/// Reads `16000`, `1,2,3`, `[[1, 2], [3, 4]]` or a text. One value alone fills the whole input.
Tensor inline_values(const Value& input, const std::string& text);

}  // namespace nncv
