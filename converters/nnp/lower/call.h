#pragma once

#include "converters/dialect.h"

namespace nncv::nnp {

/// What a rule sees of one nnabla function. All values are float32, and an absent argument is zero, false or empty,
/// whatever default nnabla's manual gives it.
class Call : public Emitter {
 public:
  explicit Call(Lowering& op) : Emitter(op), op_(op) {}

  [[nodiscard]] const Node& node() const { return op_.node(); }
  [[nodiscard]] int64_t input_count() const { return std::ssize(node().inputs); }
  [[nodiscard]] int64_t output_count() const { return op_.output_count(); }

  Value input(int64_t k) { return cast(op_.input(k), DType::float32); }
  /// The same for an input that must have this rank.
  Value input(int64_t k, int64_t rank);
  Value optional_input(int64_t k) { return k < input_count() ? input(k) : Value(); }
  /// At least one.
  Values inputs();
  /// Those of an earlier function.
  Values inputs_of(const Node& function);
  /// The function that writes an input, if one does.
  [[nodiscard]] const Node* writer(int64_t k) const;
  /// An input that counts or points, as int64.
  Value indices(int64_t k) { return cast(op_.input(k), DType::int64); }
  /// An input as booleans.
  Value truth(int64_t k) { return cast(op_.input(k), DType::boolean); }
  /// A parameter in HDF5 may have a type of its own.
  [[nodiscard]] DType stored_type(int64_t k) const { return op_.input(k).dtype(); }

  [[nodiscard]] int64_t integer(std::string_view name) const { return op_.integer(name, 0); }
  [[nodiscard]] bool flag(std::string_view name) const { return op_.flag(name, false); }
  [[nodiscard]] double real(std::string_view name) const { return op_.real(name, 0); }
  [[nodiscard]] std::string text(std::string_view name) const { return op_.text(name, ""); }
  [[nodiscard]] Ints integers(std::string_view name) const { return op_.integers(name, {}); }
  [[nodiscard]] Reals reals(std::string_view name) const { return op_.reals(name, {}); }
  /// A list that must have this length.
  [[nodiscard]] Ints integers(std::string_view name, int64_t count) const;
  /// A number that must be at least 1.
  [[nodiscard]] int64_t positive(std::string_view name) const;
  [[nodiscard]] int64_t axis(std::string_view name, const Value& x) const { return op_.axis(name, x, 0); }
  [[nodiscard]] Ints axes(std::string_view name, const Value& x) const;
  [[nodiscard]] std::string one_of(std::string_view name, std::initializer_list<std::string_view> choices) const {
    return op_.one_of(name, choices);
  }
  /// A shape, in which a -1 is the batch.
  [[nodiscard]] Shape shape(std::string_view name) const;
  void ignore(std::initializer_list<std::string_view> names) const { op_.ignore(names); }

  /// The size of the batch, if the inputs or the network tell it.
  [[nodiscard]] std::optional<Dim> batch() const;
  /// Whether the first `count` along an axis of the first input are all the samples of the batch that was saved.
  [[nodiscard]] bool is_saved_batch(int64_t axis, int64_t count) const;
  void warn(Code code, std::string message) const { op_.warn(code, std::move(message)); }

  /// A `Pad` of the trailing axes, with nnabla's name for the mode.
  Value pad(const Value& x, const Ints& before, const Ints& after, const std::string& mode, double value = 0);

  /// Applies what takes [batch, channels, ...] to a value with `rank` spatial axes and any number of batch axes.
  Value as_images(const Value& x, int64_t rank, bool channel_last, const std::function<Value(const Value&)>& apply);

 private:
  Lowering& op_;
};

/// A row of a family's table. Whatever type the results have, they become float32.
OpRule rule(std::string function, std::function<Value(Call&)> lower);
OpRule rule(std::string function, std::function<Values(Call&)> lower);

/// The axes of `x` that are not among these.
Ints other_axes(const Value& x, const Ints& axes);

}  // namespace nncv::nnp
