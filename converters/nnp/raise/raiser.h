#pragma once

#include "converters/raising.h"
#include "graph/base/tables.h"

namespace nncv::nnp {

/// The functions written so far, and what each core value has become.
struct Draft {
  std::optional<Dim> batch;
  std::vector<Node> functions = {};
  ValueMap<Value> values = {};

  /// The value that stands for a core one, with its shape. What is known becomes a weight.
  Value twin(const Value& core);
};

/// What a rule sees of the core node that it raises. To nnabla an absent argument is zero, so a rule gives them all.
class Raiser : public Raising {
 public:
  Raiser(Draft& draft, const Node& core) : Raising(core), draft_(draft) {}

  [[nodiscard]] bool has_input(int64_t k) const { return static_cast<bool>(node().input(k)); }
  [[nodiscard]] const Shape& result_shape(int64_t k = 0) const { return node().outputs[k].shape(); }
  [[nodiscard]] bool gives_integers() const { return is_integer(output().dtype()); }
  /// What a core input has become. Absent where the node has no such input.
  Value operand(int64_t k) { return has_input(k) ? draft_.twin(input(k)) : Value(); }

  /// Absent inputs leave no gap. The results have no shape yet.
  Value call(std::string_view function, Values inputs, Attributes arguments = {});
  Values call_many(int64_t output_count, std::string_view function, Values inputs, Attributes arguments);
  Value with_number(std::string_view function, const Value& x, double number);

  Value reshape(const Value& x, const Shape& shape);
  /// With leading axes of 1 up to a rank.
  Value with_rank(const Value& x, int64_t rank);
  Value broadcast(const Value& x, const Shape& shape);
  Value full(const Shape& shape, double value);
  Value transpose(const Value& x, const Ints& order);
  /// A range of one axis of a value of this shape.
  Value slice(const Value& x, const Shape& shape, int64_t axis, int64_t start, int64_t stop);
  /// The lists cover the trailing axes.
  Value pad(const Value& x, const Ints& before, const Ints& after, const std::string& mode, double value);

 private:
  [[nodiscard]] Ints with_batch_marked(const Shape& shape) const;

  Draft& draft_;
};

/// An argument that nnabla declares as a `Shape`, and one that it declares as a `bool`.
Attribute shape_argument(std::string name, Ints extents);
Attribute flag_argument(std::string name, bool value);

struct RaiserRule {
  RaiserRule(std::string_view core_op, std::function<Values(Raiser&)> rule) : op(core_op), apply(std::move(rule)) {}
  RaiserRule(std::string_view core_op, std::function<Value(Raiser&)> rule)
      : op(core_op), apply([one = std::move(rule)](Raiser& raiser) { return Values{one(raiser)}; }) {}

  std::string_view op;
  std::function<Values(Raiser&)> apply;
};
using RaiserRules = std::vector<RaiserRule>;

namespace rules {
RaiserRules elementwise();
RaiserRules layers();
RaiserRules layout();
RaiserRules recurrent();
RaiserRules reduction();
RaiserRules resampling();
}  // namespace rules

}  // namespace nncv::nnp
