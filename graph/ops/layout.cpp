// Ops that rearrange, repeat, join or cut whole blocks of elements.
#include "graph/ops/families.h"
#include "graph/ops/slicing.h"

namespace nncv::ops {
namespace {

void transpose(Inference& in) {
  if (in.has("perm")) in.set_shape(0, unknown_shape(std::ssize(in.integers("perm"))));
  Ints reversed = iota(0, in.rank(0));
  std::ranges::reverse(reversed);
  const Ints order = in.integers("perm", reversed);
  if (!std::ranges::is_permutation(order, reversed))
    fail(code::bad_attribute, "{} is no order of the axes of {}", order, in.shape(0));
  in.set_attribute({"perm", order});
  in.set_shape(0, picked(in.shape(0), order));
}

void concatenate(Inference& in) {
  Shape shape = in.shape(0);
  const int64_t axis = in.axis("axis", in.rank(0));
  for (int64_t k = 1; k < in.input_count(); ++k) {
    const Shape& part = in.shape(k, in.rank(0));
    for (int64_t at = 0; at < in.rank(0); ++at) {
      if (at == axis)
        shape[at] = shape[at] + part[at];
      else if (shape[at] != part[at])
        shape[at] = in.expect_equal(
            shape[at], part[at],
            fmt::format("{} and {} cannot be joined along axis {}: {{}} meets {{}}", in.shape(0), part, axis));
    }
  }
  in.set_shape(0, shape);
}

void split(Inference& in) {
  const int64_t axis = in.axis("axis", in.rank(0)), parts = in.output_count();
  const Dim& size = in.shape(0)[axis];
  if (in.integer("num_outputs", parts) != parts)
    fail(code::wrong_arity, "num_outputs is {}, but there are {} outputs", in.integer("num_outputs"), parts);

  Shape sizes(parts, ceil_div(size, parts));
  if (in.input(1)) {
    in.expect_shape(1, {parts}, "the list of parts");
    const auto listed = listed_parts(in, size);
    sizes = listed ? *listed : unknown_shape(parts);
  } else {
    in.set_attribute({"num_outputs", parts});
    sizes.back() = size - (sizes.front() * (parts - 1));
    in.expect_at_least(sizes.back(), 0, fmt::format("{} elements cannot be split into {} parts", size, parts));
  }
  for (int64_t k = 0; k < parts; ++k) in.set_shape(k, replaced(in.shape(0), axis, sizes[k]));
}

void slice(Inference& in) {
  Shape shape = in.shape(0);
  in.set_shape(0, unknown_shape(in.rank(0)));
  const std::vector<Dim> starts = in.elements(1), ends = in.elements(2);
  const std::vector<Dim> steps = in.input(4) ? in.elements(4) : Shape(starts.size(), 1);
  const std::vector<Dim> listed = in.input(3) ? in.elements(3) : to_shape(iota(0, std::ssize(starts)));
  if (ends.size() != starts.size() || steps.size() != starts.size() || listed.size() != starts.size())
    fail(code::shape_mismatch, "the starts {}, ends {}, axes {} and steps {} differ in length", starts, ends, listed,
         steps);
  if (!is_fixed(listed)) return;

  const Ints axes = normalize_axes(to_extents(listed), in.rank(0));
  for (size_t k = 0; k < axes.size(); ++k) {
    if (steps[k] == 0) fail(code::bad_value, "the step along axis {} is 0", axes[k]);
    Dim& size = shape[axes[k]];
    size = steps[k].is_constant() ? slice_range(size, starts[k], ends[k], steps[k].value()).count : Dim::unknown();
  }
  in.set_shape(0, shape);
}

void expand(Inference& in) { in.set_shape(0, in.broadcast(in.shape(0), in.sizes(in.elements(1)))); }

void tile(Inference& in) {
  in.set_shape(0, unknown_shape(in.rank(0)));
  in.expect_shape(1, {in.rank(0)}, "the list of repeats");
  Shape shape = in.sizes(in.elements(1));
  for (int64_t axis = 0; axis < in.rank(0); ++axis) shape[axis] = shape[axis] * in.shape(0)[axis];
  in.set_shape(0, shape);
}

void pad(Inference& in) {
  const bool copies = in.one_of("mode", {"constant", "reflect", "edge", "wrap"}) != "constant";
  if (in.input(2)) std::ignore = in.element(2);
  in.set_shape(0, unknown_shape(in.rank(0)));
  const auto listed = in.input(3) ? in.known_integers(3) : iota(0, in.rank(0));
  if (!listed) return;
  const Ints axes = normalize_axes(*listed, in.rank(0));
  in.expect_shape(1, {2 * std::ssize(axes)}, "the list of pads");

  const std::vector<Dim> pads = in.elements(1);
  Shape shape = in.shape(0);
  for (size_t k = 0; k < axes.size(); ++k) {
    const Dim &before = pads[k], &after = pads[k + axes.size()];
    Dim& size = shape[axes[k]];
    if (copies && (at_most(before, 0) == Truth::no || at_most(after, 0) == Truth::no))
      in.expect_at_least(size + min(before, 0) + min(after, 0), 1, "an axis of {} elements has none to pad with");
    size = size + before + after;
  }
  in.set_shape(0, in.sizes(shape));
}

void depth_to_space(Inference& in) {
  in.one_of("mode", {"DCR", "CRD"});
  const Shape& x = in.shape(0, 4);
  const Dim block = in.integer("blocksize");
  in.expect_at_least(block, 1, "the block size is {}");
  in.expect_divisible(x[1], block * block, "{} channels do not fill blocks of {}");
  in.set_shape(0, Shape{x[0], floor_div(x[1], block * block), x[2] * block, x[3] * block});
}

void space_to_depth(Inference& in) {
  const Shape& x = in.shape(0, 4);
  const Dim block = in.integer("blocksize");
  in.expect_at_least(block, 1, "the block size is {}");
  for (const Dim& size : drop(x, 2))
    in.expect_divisible(size, block, "the size {} is no multiple of the block size {}");
  in.set_shape(0, Shape{x[0], x[1] * block * block, floor_div(x[2], block), floor_div(x[3], block)});
}

void trilu(Inference& in) {
  same_shape(in);
  if (in.input(1)) std::ignore = in.element(1);
  in.expect_at_least(in.rank(0), 2, "the input has rank {}, but needs at least {}");
}

// Taking a run of an axis, or adding to its ends, shows in the size. Strides and shifts may not.
Ints strided_axes(const Node& node) {
  const Tensor *steps = node.input(4).known(), *listed = node.input(3).known();
  if (!node.input(4)) return {};
  if (steps == nullptr || (node.input(3) && listed == nullptr)) return mixes::all_axes(node);
  const Ints axes =
      listed != nullptr ? normalize_axes(listed->integers(), node.inputs[0].rank()) : iota(0, steps->count());
  const Ints strides = steps->integers();
  Ints strided;
  for (size_t k = 0; k < axes.size(); ++k)
    if (strides[k] != 1) strided.push_back(axes[k]);
  return strided;
}

Ints padded_axes(const Node& node) {
  const Shape pads = node.inputs[1].elements().value_or(Shape{});
  const Tensor* listed = node.input(3).known();
  if (node.input(3) && listed == nullptr) return mixes::all_axes(node);
  const Ints axes =
      listed != nullptr ? normalize_axes(listed->integers(), node.inputs[0].rank()) : mixes::all_axes(node);
  Ints padded;
  for (size_t k = 0; k < pads.size(); ++k)
    if (pads[k] != 0 && !pads[k].depends_on_data()) padded.push_back(axes[k % axes.size()]);
  return padded;
}

}  // namespace

Ops layout() {
  return {
      {"Transpose", "any -> any", transpose, {{"perm"}}, Trait::moves_data | Trait::keeps_elements, mixes::nothing},
      {"Concat", "any+ -> any", concatenate, {{"axis"}}, Trait::moves_data | Trait::aligns_operands, mixes::nothing},
      {"Split", "any int64? -> any+", split, {{"axis", 0}, {"num_outputs"}}, Trait::moves_data, mixes::nothing},
      {"Slice", "any index index index? index? -> any", slice, {}, Trait::moves_data, strided_axes},
      {"Expand", "any int64 -> any", expand, {}, Trait::moves_data | Trait::keeps_elements, mixes::nothing},
      {"Tile", "any int64 -> any", tile, {}, Trait::moves_data | Trait::keeps_elements, mixes::nothing},
      {"Pad", "any int64 any? index? -> any", pad, {{"mode", "constant"}}, Trait::exact, padded_axes},
      {"DepthToSpace",
       "any -> any",
       depth_to_space,
       {{"blocksize"}, {"mode", "DCR"}},
       Trait::keeps_elements,
       mixes::all_but_first},
      {"SpaceToDepth", "any -> any", space_to_depth, {{"blocksize"}}, Trait::keeps_elements, mixes::all_but_first},
      {"Trilu", "any int64? -> any", trilu, {{"upper", 1}}, Trait::exact, mixes::last_two_axes},
  };
}

}  // namespace nncv::ops
