// What `-i [NAME=]SOURCE` says.
#pragma once

#include "graph/model.h"
#include "inputs/options.h"

namespace nncv {

struct InputSetting {
  enum class Kind { tensors, image, sound, records, values };
  /// The position of the input that it names.
  std::optional<int64_t> input;
  /// A path, or the values themselves.
  std::string source;
  Kind kind;
};

InputSetting parse_setting(const Model& model, const std::string& text);

/// All of them. Sound that is cut into frames counts as records.
std::vector<InputSetting> settings_of(const Model& model, const InputOptions& options);

/// Reads `16000`, `1,2,3`, `[[1, 2], [3, 4]]` or a text. One value alone fills the whole input.
Tensor inline_values(const Value& input, const std::string& text);

}  // namespace nncv
