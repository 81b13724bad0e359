// What passes, back ends and checks may know of a core op besides its name. Each op declares these in its row, and one
// that declares nothing is taken to mix every axis. tests/graph/ops/declared_properties_test.cpp holds the declarations
// against the reference kernels, and fails for an op that draws numbers and does not say so.
#pragma once

#include <bit>
#include <utility>

#include "graph/model.h"

namespace nncv {

enum class Trait : uint16_t {
  none = 0,
  /// An element of the result depends only on the operands' elements at its own position, after broadcasting.
  elementwise = 1 << 0,
  /// Only copies elements from the inputs that share the output's type, so it can move symbolic elements too.
  moves_data = 1 << 1,
  /// Every element of the first input appears in the result, and no other does.
  keeps_elements = 1 << 2,
  /// The result is the first input in another shape, with the elements in the same order.
  reshapes = (1 << 3) | keeps_elements | moves_data,
  reads_shape_only = 1 << 4,
  /// The second input holds positions in the first.
  takes_indices = 1 << 5,
  /// A gather.
  looks_up = takes_indices | moves_data,
  /// The operands have one rank, and agree in size along every axis but the attribute `axis`.
  aligns_operands = 1 << 6,
  /// Combines the elements along the axes that the second input lists.
  reduces = 1 << 7,
  /// Multiplies and sums, so that one infinite weight spoils many results.
  weighs = 1 << 8,
  /// Carries a state along a time axis, with the operands of ONNX's LSTM.
  recurs = 1 << 9,
  /// Rounds to a quantized type, where the least error can move a result by a whole step.
  rounds = 1 << 10,
  /// Ops with one of these two are never dropped, folded, or moved past each other.
  draws = 1 << 11,
  communicates = 1 << 12,
  /// Only compares, picks or negates, and so adds no rounding error. Moving data implies it: see `is_exact`.
  exact = 1 << 13,
  /// Kernels work it out by way of numbers near 1, so a result near 0 has their error, however small it is.
  approximates = 1 << 14,
};

constexpr Trait operator|(Trait a, Trait b) {
  return std::bit_cast<Trait, uint16_t>(std::to_underlying(a) | std::to_underlying(b));
}

/// False for a node of another dialect.
bool has_trait(const Node& node, Trait trait);
/// Whether any node has it, in subgraphs too.
bool has_trait(const Graph& graph, Trait trait);
/// Whether a node, or one in its subgraphs, draws random numbers or communicates.
bool has_effect(const Node& node);

/// Whether a node of a core graph is one of a file's own, which is only passed on to a writer of the same format. Its
/// op is spelled "dialect::op", so that no pass takes it for a core op. If it has captures, they equal its outputs.
bool is_carried(const Node& node);

/// Whether every kernel gives the same bits for a node.
bool is_exact(const Node& node);

/// Where a node's result bends or jumps: at those elements of `subject` that equal `level`.
struct Kink {
  /// At a `point` only the level itself is special. Below an `edge` there is no result.
  enum class Kind { bend, point, edge };
  Value subject, level;
  Kind kind = Kind::bend;
};
using Kinks = std::vector<Kink>;
Kinks kinks_of(const Node& node);

/// The axes of the first input along which a node combines or reorders elements. Along any other, no element of a
/// result depends on two positions. The input's rank must be known.
Ints mixed_axes(const Node& node);
/// The axes that a Reduce op or a global pool works on, in order. Nothing if they are not known before the run.
std::optional<Ints> reduced_axes(const Node& node);

/// Those of a convolution, a product or a recurrent layer; 0 for other nodes.
Dim multiply_adds(const Node& node);

}  // namespace nncv
