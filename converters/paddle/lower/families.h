// The rules for Paddle's ops. Each serves ProgramDesc and PIR alike.
#pragma once

#include "converters/paddle/lower/operands.h"

namespace nncv::paddle {

struct Definition {
  /// ProgramDesc's name, if it has one.
  std::string op;
  /// The slots that the rule reads and writes, as in "X shape ShapeTensor -> Out"; " -> Out" may be left out. They
  /// start in the order of PIR's operands and results. Where PIR has an operand for an attribute, the slot has the
  /// attribute's name.
  std::string slots;
  Rule lower;

  [[nodiscard]] Texts input_slots() const;
  [[nodiscard]] Texts output_slots() const;
};
using Definitions = std::vector<Definition>;

/// Null for an op that is not supported.
const Definition* find_definition(const std::string& op);
/// The same for an op that takes or gives complex numbers.
const Definition* find_complex_definition(const std::string& op);

/// The rule for an op whose first output a function computes.
template <Value (*compute)(Lowering&)>
void result(Lowering& op) {
  set_result(op, compute(op));
}

Definitions activations();
Definitions arithmetic();
Definitions arrays();
Definitions boxes();
Definitions comparisons();
Definitions complex_parts();
Definitions control_flow();
Definitions convolution();
Definitions creation();
Definitions decoding();
Definitions exchange();
Definitions indexing();
Definitions layout();
Definitions matrix();
Definitions normalization();
Definitions pooling();
Definitions priors();
Definitions proposals();
Definitions quantization();
Definitions random_numbers();
Definitions ranking();
Definitions recurrent();
Definitions reduction();
Definitions regions();
Definitions resampling();
Definitions reshaping();
Definitions sequences();
Definitions shifts();
Definitions signals();
Definitions slicing();
Definitions statistics();
Definitions suppression();

/// Rules that stand in for those above where an operand is complex.
Definitions complex_arithmetic();

}  // namespace nncv::paddle
