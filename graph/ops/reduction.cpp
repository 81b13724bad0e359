// Ops that combine, rank or accumulate the elements along axes.
#include "graph/ops/families.h"

namespace nncv::ops {
namespace {

Shape reduced(const Shape& shape, const Ints& axes, bool keep_axes) {
  Shape result;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (!std::ranges::contains(axes, axis))
      result.push_back(shape[axis]);
    else if (keep_axes)
      result.emplace_back(1);
  }
  return result;
}

void reduce(Inference& in) {
  const bool keep_axes = in.flag("keepdims");
  const std::vector<Dim> listed = in.input(1) ? in.elements(1) : Shape{};
  if (listed.empty() && !in.flag("noop_with_empty_axes"))
    in.set_shape(0, Shape(keep_axes ? in.rank(0) : 0, 1));
  else if (is_fixed(listed))
    in.set_shape(0, reduced(in.shape(0), normalize_axes(to_extents(listed), in.rank(0)), keep_axes));
  else
    in.set_shape(0, unknown_shape(std::max<int64_t>(in.rank(0) - (keep_axes ? 0 : std::ssize(listed)), 0)));
}

// Exporters count a tensor's elements by multiplying its shape out.
void reduce_product(Inference& in) {
  reduce(in);
  const Value &x = in.input(0), &y = in.node().outputs[0];
  if (x.known() == nullptr && x.elements() && y.has_shape() && product(y.shape()) == 1)
    in.set_elements(0, {product(in.elements(0))});
}

void arg_extremum(Inference& in) {
  const int64_t axis = in.axis("axis", in.rank(0));
  in.expect_at_least(in.shape(0)[axis], 1, "an axis of {} elements has no extreme one");
  in.set_shape(0, reduced(in.shape(0), {axis}, in.flag("keepdims")));
}

void top_k(Inference& in) {
  const int64_t axis = in.axis("axis", in.rank(0));
  const Dim count = in.sizes({in.element(1)})[0];
  in.expect_at_least(in.shape(0)[axis], count, "the axis has {} elements, but {} are asked for");
  for (const int64_t k : {0, 1}) in.set_shape(k, replaced(in.shape(0), axis, count));
}

void accumulate(Inference& in) {
  same_shape(in);
  if (const Dim axis = in.element(1); axis.is_constant()) normalize_axis(axis.value(), in.rank(0));
}

Ints listed_or_all(const Node& node) {
  if (Ints listed = node.input(1) ? mixes::listed_axes(node) : Ints{}; !listed.empty()) return listed;
  return AttributeReader(node.attributes).flag("noop_with_empty_axes") ? Ints{} : mixes::all_axes(node);
}

}  // namespace

Ops reduction() {
  const Attributes reducing = {{"keepdims", 1}, {"noop_with_empty_axes", 0}};
  const Attributes searching = {{"axis", 0}, {"keepdims", 1}, {"select_last_index", 0}};
  const Attributes accumulating = {{"exclusive", 0}, {"reverse", 0}};
  Ops ops = {
      {"ReduceMax", "any int64? -> any", reduce, reducing, Trait::reduces | Trait::exact, listed_or_all},
      {"ReduceMin", "any int64? -> any", reduce, reducing, Trait::reduces | Trait::exact, listed_or_all},
      {"ReduceProd", "number int64? -> number", reduce_product, reducing, Trait::reduces, listed_or_all},
      {"ArgMax", "number -> int64", arg_extremum, searching, Trait::exact, mixes::its_axis},
      {"ArgMin", "number -> int64", arg_extremum, searching, Trait::exact, mixes::its_axis},
      {"TopK",
       "number int64 -> number int64?",
       top_k,
       {{"axis", -1}, {"largest", 1}, {"sorted", 1}},
       Trait::exact,
       mixes::its_axis},
      {"CumSum", "number index -> number", accumulate, accumulating, Trait::none, mixes::listed_axes},
      {"CumProd", "number index -> number", accumulate, accumulating, Trait::none, mixes::listed_axes},
  };
  for (const auto* name :
       {"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMean", "ReduceSum", "ReduceSumSquare"})
    ops.push_back({name, "number int64? -> number", reduce, reducing, Trait::reduces, listed_or_all});
  return ops;
}

}  // namespace nncv::ops
