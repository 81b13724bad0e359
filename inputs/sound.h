#pragma once

#include "formats/io/files.h"
#include "inputs/inputs.h"

namespace nncv {

/// Samples of [length, channels] as one of a model's inputs takes them, with a batch of 1. They are mixed down unless
/// the input has an axis for channels.
Tensor sound_for(const Value& input, const Tensor& sound);

/// The samples per second that a model's metadata or its inputs name.
std::optional<int64_t> stated_rate(const Model& model, const GivenInputs& given);

/// Refuses a recording with another rate.
void expect_stated_rate(const Model& model, const GivenInputs& given, const Path& recording);

}  // namespace nncv
