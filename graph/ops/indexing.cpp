// Ops that read or write elements at positions which a tensor gives.
#include "graph/ops/families.h"

namespace nncv::ops {
namespace {

// Indices that are known can be checked before the model runs.
void check_indices(Inference& in, const Dim& size) {
  const auto indices = in.input(1).elements();
  if (!indices || indices->empty() || !is_fixed(*indices)) return;
  const auto [least, most] = std::ranges::minmax(to_extents(*indices));
  const auto message = [&](int64_t index) {
    return fmt::format("the index {} is outside an axis of {{}} elements", index);
  };
  in.expect_at_least(size, Dim(most) + 1, message(most));
  in.expect_at_least(size, -Dim(least), message(least));
}

void gather(Inference& in) {
  const Shape& data = in.shape(0);
  const int64_t axis = in.axis("axis", in.rank(0));
  check_indices(in, data[axis]);
  in.set_shape(0, concat(concat(first(data, axis), in.shape(1)), drop(data, axis + 1)));
}

void check_element_indices(Inference& in) {
  const int64_t axis = in.axis("axis", in.rank(0));
  const Shape& indices = in.shape(1, in.rank(0));
  for (const int64_t other : erased(iota(0, in.rank(0)), axis))
    in.expect_at_least(in.shape(0)[other], indices[other],
                       "the data has {} elements on an axis where the indices have {}");
  check_indices(in, in.shape(0)[axis]);
}

void gather_elements(Inference& in) {
  in.set_shape(0, in.input(1).type().shape);
  check_element_indices(in);
}

// The shape of the slices that tuples of coordinates pick, if the tuples' length is known.
std::optional<Shape> picked_shape(Inference& in, int64_t batch_axes) {
  const Shape &data = in.shape(0), &indices = in.shape(1);
  if (batch_axes < 0 || batch_axes >= in.rank(1))
    fail(code::shape_mismatch, "indices of shape {} cannot have {} batch axes", indices, batch_axes);
  if (!indices.back().is_constant()) return std::nullopt;
  const int64_t indexed = (indices.back() + batch_axes).value();
  in.expect_at_least(in.rank(0), indexed, "the data has rank {}, but {} axes are indexed");
  for (int64_t axis = 0; axis < batch_axes; ++axis)
    in.expect_equal(data[axis], indices[axis], "a batch axis has {} elements in the data and {} in the indices");
  return concat(first(indices, in.rank(1) - 1), drop(data, indexed));
}

void gather_nd(Inference& in) { in.set_shape(0, picked_shape(in, in.integer("batch_dims"))); }

void start_scatter(Inference& in) {
  in.one_of("reduction", {"none", "add", "mul", "max", "min"});
  same_shape(in);
}

void scatter_elements(Inference& in) {
  start_scatter(in);
  check_element_indices(in);
  in.expect_shape(2, in.shape(1), "the update");
}

void scatter_nd(Inference& in) {
  start_scatter(in);
  if (const auto shape = picked_shape(in, 0)) in.expect_shape(2, *shape, "the update");
}

void compress(Inference& in) {
  const Tensor* condition = in.input(1).known();
  const Dim kept =
      condition == nullptr ? Dim::unknown() : condition->count() - std::ranges::count(condition->integers(), 0);
  in.set_shape(0, in.has("axis") ? replaced(in.shape(0), in.axis("axis", in.rank(0)), kept) : Shape{kept});
  std::ignore = in.shape(1, 1);
}

void non_zero(Inference& in) {
  in.set_shape(0, Shape{in.input(0).has_shape() ? in.rank(0) : Dim::unknown(), Dim::unknown()});
}

void one_hot(Inference& in) {
  in.expect_shape(2, {2}, "the pair of off and on values");
  const Tensor* known = in.input(1).known();
  const Dim depth = known == nullptr ? in.element(1) : known->integer();
  in.set_shape(0, inserted(in.shape(0), in.axis("axis", in.rank(0) + 1), in.sizes({depth})[0]));
}

void reverse_sequence(Inference& in) {
  same_shape(in);
  const int64_t batch_axis = in.axis("batch_axis", in.rank(0));
  if (batch_axis == in.axis("time_axis", in.rank(0))) fail(code::bad_attribute, "batch and time are the same axis");
  in.expect_shape(1, {in.shape(0)[batch_axis]}, "the list of lengths");
}

void tensor_scatter(Inference& in) {
  in.one_of("mode", {"linear", "circular"});
  same_shape(in);
  const int64_t axis = in.axis("axis", in.rank(0));
  if (axis == 0) fail(code::bad_attribute, "the axis to write along cannot be the batch");
  const Dim& length = in.shape(1, in.rank(0))[axis];
  in.expect_shape(1, replaced(in.shape(0), axis, length), "the update");
  in.expect_at_least(in.shape(0)[axis], length, "a cache of {} steps cannot take {}");
  in.expect_shape(2, {in.shape(0)[0]}, "the list of write indices");
}

// The indices' last axis says how many axes they point into.
Ints indexed_axes(const Node& node) {
  const Value& indices = node.inputs[1];
  if (!indices.has_shape() || !indices.dim(-1).is_constant()) return mixes::all_axes(node);
  const int64_t start = AttributeReader(node.attributes).integer("batch_dims", 0);
  return iota(start, start + indices.dim(-1).value());
}

Ints reversed_axis(const Node& node) { return {AttributeReader(node.attributes).integer("time_axis")}; }

}  // namespace

Ops indexing() {
  return {
      {"Gather", "any index -> any", gather, {{"axis", 0}}, Trait::looks_up, mixes::its_axis},
      {"GatherElements",
       "any index -> any",
       gather_elements,
       {{"axis", 0}},
       Trait::looks_up | Trait::aligns_operands,
       mixes::its_axis},
      {"GatherND", "any index -> any", gather_nd, {{"batch_dims", 0}}, Trait::looks_up, indexed_axes},
      {"ScatterElements",
       "any index any -> any",
       scatter_elements,
       {{"axis", 0}, {"reduction", "none"}},
       Trait::takes_indices | Trait::aligns_operands,
       mixes::its_axis},
      {"ScatterND", "any index any -> any", scatter_nd, {{"reduction", "none"}}, Trait::takes_indices, indexed_axes},
      {"Compress", "any bool -> any", compress, {{"axis"}}, Trait::moves_data, mixes::its_axis},
      {"NonZero", "any -> int64", non_zero, {}, Trait::exact, mixes::nothing},
      {"OneHot", "number number2 any -> any", one_hot, {{"axis", -1}}, Trait::exact, mixes::nothing},
      {"ReverseSequence",
       "any int64 -> any",
       reverse_sequence,
       {{"batch_axis", 1}, {"time_axis", 0}},
       Trait::none,
       reversed_axis},
      {"TensorScatter",
       "any any int64? -> any",
       tensor_scatter,
       {{"axis", -2}, {"mode", "linear"}},
       Trait::none,
       mixes::its_axis},
  };
}

}  // namespace nncv::ops
