// How one core node is said in Paddle's ops.
#pragma once

#include <ranges>

#include "converters/speller.h"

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

/// What a rule sees of its core node.
class Raiser : public Speller {
 public:
  using Speller::Speller, Speller::write;

  /// Adds an op with one result, of the type of the node's own unless another is given.
  Value write(const std::string& op, const Fillings& inputs, const Settings& settings = {}, const Type& type = {});
};

/// Whether a tensor can be empty although none of the model's inputs is.
inline bool may_turn_out_empty(const Value& x) { return product(x.shape()).bounds(1).low < 1; }

struct RaiserRule {
  std::string op;
  /// Gives the node's outputs.
  std::function<Values(Raiser&)> apply;

  RaiserRule(std::string name, std::function<Values(Raiser&)> all) : op(std::move(name)), apply(std::move(all)) {}
  RaiserRule(std::string name, const std::function<Value(Raiser&)>& first);
};
using RaiserRules = std::vector<RaiserRule>;

namespace rules {
RaiserRules control_flow();
RaiserRules detection();
RaiserRules elementwise();
RaiserRules indexing();
RaiserRules layers();
RaiserRules layout();
RaiserRules quantization();
RaiserRules random_numbers();
RaiserRules recurrent();
RaiserRules reduction();
RaiserRules resampling();
RaiserRules windows();
}  // namespace rules

/// The ops that compute a core node's outputs; none if they are known. Their subgraphs are still core.
/// A node that Paddle cannot hold is refused.
std::vector<Node> raise_node(const Node& node);

/// Refuses a value that Paddle's CPU kernels cannot hold.
void check_type(const Value& value);

}  // namespace nncv::paddle
