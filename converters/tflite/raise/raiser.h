// How one core node is said in TFLite's ops.
#pragma once

#include "converters/speller.h"
#include "converters/tflite/axes.h"
#include "formats/tflite/tflite.h"

namespace nncv::tflite {

/// The most axes that every runtime takes, and that LiteRT's kernels take.
inline constexpr int64_t usual_rank = 4, highest_rank = 5;

/// No op of a file. Its result is its input, and it is gone before the graph is written.
inline constexpr auto alias = "alias";

Node make_node(std::string op, Values inputs, Values outputs, Attributes attributes = {});

/// A constant list of int32, the type of all sizes and axes.
Value int32_list(const Ints& numbers);

/// What a rule sees of its core node.
class Raiser : public Speller {
 public:
  using Speller::Speller, Speller::write;

  /// Adds the op that gives the node's own result.
  Value give(const std::string& op, const Values& inputs, const Attributes& attributes = {});
  /// Adds an op with a result of another type.
  Value write(const std::string& op, const Values& inputs, const Attributes& attributes, const Type& type);
  /// For what is a size or a position, and so fits.
  Value as_int32(const Value& x) { return cast(x, DType::int32); }
};

struct RaiserRule {
  using Types = std::vector<DType>;

  RaiserRule(std::string name, Types taken, std::function<Values(Raiser&)> all)
      : op(std::move(name)), types(std::move(taken)), apply(std::move(all)) {}
  RaiserRule(std::string name, Types taken, const std::function<Value(Raiser&)>& first);

  std::string op;
  /// Those that its kernels take as data, or none for any. Smaller types are widened to one of them.
  Types types;
  std::function<Values(Raiser&)> apply;
};
using RaiserRules = std::vector<RaiserRule>;

namespace rules {
inline const RaiserRule::Types floats = {DType::float32}, narrow_numbers = {DType::float32, DType::int32},
                               numbers = {DType::float32, DType::int32, DType::int64},
                               plain_types = {DType::float32, DType::int32, DType::int64, DType::boolean},
                               any_type = {};

RaiserRules control_flow();
RaiserRules detection();
RaiserRules elementwise();
RaiserRules indexing();
RaiserRules layout();
RaiserRules products();
RaiserRules reduction();
/// Those whose ops work on the last axis, or on channels that come last.
RaiserRules windows();
}  // namespace rules

/// The ops that compute a core node's outputs; none if they are known. Their subgraphs are still core. A node that
/// TFLite cannot hold is refused.
std::vector<Node> raise_node(const Node& node);

/// Raises just the nodes that need their axes in an order. Those become carried nodes between core's transposes, which
/// the layout pass can then cancel.
Graph with_layers_raised(Graph core);

}  // namespace nncv::tflite
