#pragma once

#include "graph/model.h"
#include "graph/tables.h"

namespace nncv::nnp {

/// The functions written so far, and what each core value has become.
struct Draft {
  std::optional<Dim> batch;
  std::vector<Node> functions = {};
  ValueMap<Value> values = {};

  /// The value that stands for a core one, with its shape. What is known becomes a weight.
  Value twin(const Value& core);
};

/// What a rule sees of the core node that it spells. To nnabla an absent argument is zero, so a rule gives them all.
class Speller : public AttributeReader {
 public:
  Speller(Draft& draft, const Node& core) : AttributeReader(core.attributes), draft_(draft), core_(core) {}

  [[nodiscard]] const Node& core() const { return core_; }
  [[nodiscard]] bool has_input(int64_t k) const { return static_cast<bool>(core_.input(k)); }
  [[nodiscard]] const Shape& result_shape(int64_t k = 0) const { return core_.outputs[k].shape(); }
  [[nodiscard]] bool gives_integers() const { return is_integer(core_.outputs[0].dtype()); }
  /// Absent where the node has no such input.
  Value input(int64_t k) { return has_input(k) ? draft_.twin(core_.input(k)) : Value(); }
  /// The contents of an input, which must not depend on the model's inputs.
  [[nodiscard]] const Tensor& known(int64_t k) const;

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
  const Node& core_;
};

/// An argument that nnabla declares as a `Shape`, and one that it declares as a `bool`.
Attribute shape_argument(std::string name, Ints extents);
Attribute flag_argument(std::string name, bool value);

/// Declines the node unless a condition holds. The reason reads as in "a pool with dilations".
void require(bool condition, std::string_view otherwise);

struct Spelling {
  Spelling(std::string_view core_op, std::function<Values(Speller&)> rule) : op(core_op), spell(std::move(rule)) {}
  Spelling(std::string_view core_op, std::function<Value(Speller&)> rule)
      : op(core_op), spell([one = std::move(rule)](Speller& speller) { return Values{one(speller)}; }) {}

  std::string_view op;
  std::function<Values(Speller&)> spell;
};
using Spellings = std::vector<Spelling>;

namespace spellings {
Spellings elementwise();
Spellings layers();
Spellings layout();
Spellings recurrent();
Spellings reduction();
Spellings resampling();
}  // namespace spellings

}  // namespace nncv::nnp
