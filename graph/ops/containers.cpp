// Sequences and optionals.
#include "graph/ops/families.h"
#include "graph/ops/slicing.h"

namespace nncv::ops {
namespace {

Type sequence_of(DType dtype, std::optional<Shape> item) { return {dtype, std::move(item), Container::sequence}; }

// What the data decides, it decides for each item anew.
Shape item_shape(Inference& in) {
  return mapped(in.shape(0), [](const Dim& size) { return size.depends_on_data() ? Dim::unknown() : size; });
}

void check_position(Inference& in, int64_t k) {
  if (in.input(k)) std::ignore = in.element(k);
}

void construct(Inference& in) {
  Type item = in.input(0).type();
  for (const Value& input : in.node().inputs) item = merge(item, input.type());
  in.set_type(0, sequence_of(item.dtype, item.shape));
}

void insert(Inference& in) {
  const Type sequence = in.input(0).type(), item = in.input(1).type();
  if (item.dtype != sequence.dtype)
    fail(code::type_mismatch, "{} cannot be inserted into {}", item.dtype, sequence.dtype_text());
  check_position(in, 2);
  in.set_shape(0, merge(sequence, sequence_of(item.dtype, item.shape)).shape);
}

void erase(Inference& in) {
  check_position(in, 1);
  same_shape(in);
}

void item_at(Inference& in) {
  check_position(in, 1);
  in.set_dtype(0, in.input(0).dtype());
  in.set_shape(0, item_shape(in));
}

void split_to_sequence(Inference& in) {
  in.set_type(0, sequence_of(in.input(0).dtype(), std::nullopt));
  const Shape& shape = in.shape(0);
  const int64_t axis = in.axis("axis", in.rank(0));
  if (!in.input(1)) return in.set_shape(0, in.flag("keepdims") ? replaced(shape, axis, 1) : erased(shape, axis));

  in.set_shape(0, replaced(shape, axis, Dim::unknown()));
  in.expect_at_least(1, in.rank(1), "the list of parts has rank {1}");
  const auto listed = listed_parts(in, shape[axis]);
  if (!listed) return;
  const Shape& parts = *listed;
  if (in.rank(1) == 0) in.expect_at_least(parts[0], 1, "an axis cannot be split into parts of {}");
  const bool is_even = !parts.empty() && std::ranges::count(parts, parts[0]) == std::ssize(parts) &&
                       (in.rank(1) == 1 || exact_div(shape[axis], parts[0]));
  if (is_even) in.set_shape(0, replaced(shape, axis, parts[0]));
}

void concatenate_sequence(Inference& in) {
  in.set_dtype(0, in.input(0).dtype());
  const Shape item = item_shape(in);
  if (in.flag("new_axis"))
    in.set_shape(0, inserted(item, in.axis("axis", in.rank(0) + 1), Dim::unknown()));
  else
    in.set_shape(0, replaced(item, in.axis("axis", in.rank(0)), Dim::unknown()));
}

void wrap(Inference& in) {
  Type type = in.input(0) ? in.input(0).type() : in.at("type").as<Type>();
  type.optional = true;
  in.set_type(0, type);
}

void unwrap(Inference& in) {
  Type type = in.input(0).type();
  type.optional = false;
  in.set_type(0, type);
}

void gives_scalar(Inference& in) { in.set_shape(0, Shape{}); }

}  // namespace

Ops containers() {
  return {
      {"SequenceEmpty",
       "-> _",
       [](Inference& in) { in.set_type(0, sequence_of(dtype_numbered(in.integer("dtype")), std::nullopt)); },
       {{"dtype", 1}}},
      {"SequenceConstruct", "any+ -> _", construct, {}, Trait::none, mixes::nothing},
      {"SequenceInsert", "sequence any index? -> sequence", insert},
      {"SequenceErase", "sequence index? -> sequence", erase},
      {"SequenceAt", "sequence index -> _", item_at},
      {"SequenceLength", "sequence -> int64", gives_scalar},
      {"SplitToSequence",
       "any index? -> _",
       split_to_sequence,
       {{"axis", 0}, {"keepdims", 1}},
       Trait::none,
       mixes::nothing},
      {"ConcatFromSequence", "sequence -> _", concatenate_sequence, {{"axis"}, {"new_axis", 0}}},
      {"Optional", "value? -> _", wrap, {{"type"}}, Trait::none, mixes::nothing},
      {"OptionalGetElement", "value -> _", unwrap, {}, Trait::none, mixes::nothing},
      {"OptionalHasElement", "value? -> bool", gives_scalar},
  };
}

}  // namespace nncv::ops
