// Decodes greedily with a language model.
#pragma once

#include "inputs/options.h"
#include "runner/session.h"

namespace nncv {

struct GenerateOptions {
  /// The most tokens to add. With none, the model runs as any other does.
  int count = 0;
  /// Decoding ends with any of these.
  Ints end_tokens = {};
};

/// The tokens that follow the prompt in `input_ids`. `on_step` hears how many there are: first of 0, once all is read.
Ints generate(const Model& model, const InputOptions& inputs, const GenerateOptions& options, const RunOptions& device,
              const std::function<void(int64_t tokens)>& on_step, Profile* profile = nullptr);

}  // namespace nncv
