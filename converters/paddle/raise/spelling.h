// How one core node is said in Paddle's ops.
#pragma once

#include <ranges>

#include "graph/emitter.h"

namespace nncv::paddle {

/// An attribute with the type that Paddle expects. Numbers take 32 bits, unless it is made `wide`.
struct Setting : Attribute {
  Setting(std::string key, bool flag);
  Setting(std::string key, int number) : Setting(std::move(key), int64_t{number}) {}
  Setting(std::string key, int64_t number);
  Setting(std::string key, double real);
  Setting(std::string key, const char* text) : Setting(std::move(key), std::string(text)) {}
  Setting(std::string key, std::string text);
  Setting(std::string key, Ints numbers);
  Setting(std::string key, Reals reals);
  Setting(std::string key, DType dtype);
};
using Settings = std::vector<Setting>;
void widen(Attribute& attribute);
Setting wide(Setting setting);

/// What one slot holds: nothing, a tensor, or a list of them.
struct Filling {
  Filling() = default;
  Filling(const Value& value) : values(value ? 1 : 0, value) {}
  Filling(Values list) : values(std::move(list)) {}
  Values values;
};
using Fillings = std::vector<Filling>;

/// A node whose slots are filled in the order of the op's Layout. Further outputs that Paddle wants are added.
Node make_node(const std::string& op, const Fillings& inputs, const Fillings& outputs, const Settings& settings = {});
/// A `fill_constant` that gives this value, whose shape is fixed.
Node filling_node(const Value& result, double element);

/// What a rule sees of its core node. It writes Paddle's ops, and around them may emit simpler core ops, which are
/// spelled in turn.
class Spelling : public Emitter, public AttributeReader {
 public:
  Spelling(Builder& builder, const Node& node);

  [[nodiscard]] const Node& node() const { return node_; }
  /// Absent where the node has no such input.
  [[nodiscard]] Value input(int64_t k) const { return node_.input(k); }
  /// The node's own output, for its type.
  [[nodiscard]] const Value& output(int64_t k = 0) const { return node_.outputs[k]; }
  /// The contents of an input, which must be known.
  [[nodiscard]] const Tensor& known(int64_t k, std::string_view what) const;
  /// Whether an output after the first is there.
  [[nodiscard]] bool has_more_outputs() const;
  /// New values with the types of the node's outputs.
  [[nodiscard]] Values results() const;

  /// Adds an op with one result, of the type of the node's own unless another is given.
  Value write(const std::string& op, const Fillings& inputs, const Settings& settings = {}, const Type& type = {});
  void write(Node node);

  /// Refuses the node unless the condition holds. `what` completes "there is no Conv ...".
  void require(bool condition, std::string_view what) const;

  /// A size as an int64 with no axes.
  Value number(const Dim& dim) { return reshape(sizes({dim}), {}); }
  /// The whole numbers from `start` up to but without `end`.
  Value range(const Value& start, const Value& end) { return emit("Range", {start, end, scalar(DType::int64, 1)}); }
  Value counting(const Dim& count) { return reshape(range(number(0), number(count)), {count}); }
  Value gather(const Value& x, const Value& at, int64_t axis) { return emit("Gather", {x, at}, {{"axis", axis}}); }
  Value flattened(const Value& x) { return reshape(x, {product(x.shape())}); }
  /// A list, with 1s after it so that it runs along `axis` of a tensor of this rank.
  Value along(const Value& list, int64_t axis, int64_t rank) { return unsqueeze(list, iota(1, rank - axis)); }

 private:
  const Node& node_;
};

struct Speller {
  std::string op;
  /// Gives the node's outputs.
  std::function<Values(Spelling&)> spell;

  Speller(std::string name, std::function<Values(Spelling&)> all) : op(std::move(name)), spell(std::move(all)) {}
  Speller(std::string name, const std::function<Value(Spelling&)>& first);
};
using Spellers = std::vector<Speller>;

namespace spellers {
Spellers control_flow();
Spellers elementwise();
Spellers indexing();
Spellers layers();
Spellers layout();
Spellers recurrent();
Spellers reduction();
Spellers resampling();
Spellers windows();
}  // namespace spellers

/// The ops that compute a core node's outputs; none if they are known. Their subgraphs are still core.
/// A node that Paddle cannot hold is refused.
std::vector<Node> spell(const Node& node);

/// Refuses a value that Paddle's CPU kernels cannot hold.
void check_type(const Value& value);

}  // namespace nncv::paddle
