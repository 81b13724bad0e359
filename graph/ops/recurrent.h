#pragma once

#include "graph/attribute.h"

namespace nncv::ops {

/// A function that a recurrent layer applies, named as ONNX names it.
struct Activation {
  std::string name;
  /// Present where the function has such a parameter.
  std::optional<double> alpha = {}, beta = {};
  bool operator==(const Activation&) const = default;
};

/// The activations of an RNN, GRU or LSTM, a list for each direction. A core node whose activations are the usual ones
/// has no attribute for them.
std::vector<std::vector<Activation>> activations_of(std::string_view op, const AttributeReader& attributes);

}  // namespace nncv::ops
