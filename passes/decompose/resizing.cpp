// Ops that change the sizes of axes: Pad and Resize.
#include "passes/decompose/families.h"
#include "reference/resize.h"

namespace nncv::decompose {
namespace {

// A list with an entry for each of some axes becomes one for all axes, with `others` for those that were left out.
Value for_all_axes(Lowering& op, const Value& list, const Ints& axes, int64_t rank, const Value& others) {
  if (axes.empty()) return others;
  const int64_t count = std::ssize(axes), runs = list.extents()[0] / count;
  Ints sources = iota(runs * count, runs * (count + rank));
  for (int64_t k = 0; k < runs * count; ++k) sources[(k / count * rank) + axes[k % count]] = k;
  return op.emit("Gather", {op.concat({list, others}, 0), constant(sources)});
}

bool pad_all_axes(Lowering& op) {
  const Tensor* axes = op.optional_input(3).known();
  if (axes == nullptr) return false;
  const int64_t rank = op.input(0).rank();
  const Value pads =
      for_all_axes(op, op.input(1), normalize_axes(axes->integers(), rank), rank, constant(Ints(2 * rank, 0)));
  op.become("Pad", {op.input(0), pads, op.optional_input(2)});
  return true;
}

bool wrap_by_gathering(Lowering& op) {
  const Tensor* known = op.input(1).known();
  if (op.text("mode") != "wrap" || op.optional_input(3) || known == nullptr || known->count() == 0) return false;
  const Ints pads = known->integers();
  if (std::ranges::min(pads) < 0) return false;
  Value y = op.input(0);
  for (int64_t axis = 0; axis < y.rank(); ++axis) {
    const int64_t before = pads[axis], after = pads[axis + y.rank()];
    if (before == 0 && after == 0) continue;
    const Value size = op.squeeze(op.sizes({y.dim(axis)}), {0});
    const Value end = op.add(size, static_cast<double>(after));
    const Value indices = op.emit("Range", {scalar(DType::int64, -before), end, scalar(DType::int64, 1)});
    y = op.gather(y, op.binary("Mod", indices, size), axis);
  }
  op.set_output(0, y);
  return true;
}

bool crop_first(Lowering& op) {
  const Tensor* known = op.input(1).known();
  if (op.optional_input(3) || known == nullptr || known->count() == 0 || std::ranges::min(known->integers()) >= 0)
    return false;
  Value y = op.input(0);
  const Ints pads = known->integers(), rest = mapped(pads, [](int64_t width) { return std::max<int64_t>(width, 0); });
  const auto padded = [&](const Value& x) {
    return all_equal(rest, 0) ? x : op.emit("Pad", {x, constant(rest), op.optional_input(2)}, {op.at("mode")});
  };
  // A constant margin may itself be cropped, from the other end.
  const bool pads_first = op.text("mode") == "constant";
  if (pads_first) y = padded(y);
  for (int64_t axis = 0; axis < y.rank(); ++axis) {
    const int64_t before = pads[axis], after = pads[axis + y.rank()];
    if (before < 0 || after < 0) y = op.slice(y, axis, std::max<int64_t>(-before, 0), after < 0 ? after : INT64_MAX);
  }
  op.set_output(0, pads_first ? y : padded(y));
  return true;
}

bool resize_all_axes(Lowering& op) {
  if (!op.has("axes") || op.optional_input(1) || op.text("keep_aspect_ratio_policy") != "stretch") return false;
  const Value x = op.input(0), scales = op.optional_input(2), sizes = op.optional_input(3);
  const Ints axes = op.integers("axes");
  if (scales)
    op.become("Resize", {x,
                         {},
                         for_all_axes(op, scales, axes, x.rank(),
                                      constant(Tensor::scalar(scales.dtype(), 1).broadcast({x.rank()})))});
  else
    op.become("Resize", {x, {}, {}, for_all_axes(op, sizes, axes, x.rank(), op.sizes(x.shape()))});
  return true;
}

// Whole factors say the same as the sizes that they lead to.
bool resize_by_scales(Lowering& op) {
  const Value x = op.input(0), y = op.node().outputs[0];
  if (!op.optional_input(3) || !y.has_shape() || op.has("axes")) return false;
  Reals scales;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const auto factor = exact_div(y.dim(axis), x.dim(axis));
    if (!factor || !factor->is_constant() || *factor == 0) return false;
    scales.push_back(static_cast<double>(factor->value()));
  }
  op.become("Resize", {x, {}, constant(Tensor::of(DType::float32, {x.rank()}, scales))});
  return true;
}

bool resize_by_gathering(Lowering& op) {
  const auto indices = reference::indices_at_ties(op.node(), reference::usual_tie_width);
  if (indices.empty()) return false;
  Value y = op.input(0);
  for (const auto& [axis, taken] : indices) y = op.gather(y, constant(taken), axis);
  op.set_output(0, y);
  return true;
}

bool interpolate_as_floats(Lowering& op) {
  const Value x = op.input(0);
  if (!is_integer(x.dtype()) || bits_of(x.dtype()) > 16 || op.text("mode") == "nearest") return false;
  const Value y = op.emit("Resize", replaced(op.inputs(), 0, op.cast(x, DType::float32)), op.node().attributes);
  op.set_output(0, op.cast(y, x.dtype()));
  return true;
}

// Where each element along an axis of the result lies in the input.
Value source_coordinates(Lowering& op, int64_t axis) {
  const std::string mapping = op.text("coordinate_transformation_mode");
  const Value scales = op.optional_input(2), from = op.number(op.input(0).dim(axis), DType::float32);
  const Value given = op.cast(op.pick(scales ? scales : op.input(3), 0, axis), DType::float32);
  const Value length = scales ? op.mul(from, given) : given, to = op.emit("Floor", {length});
  const Value scale = scales ? given : op.div(to, from);
  const Dim count = op.node().outputs[0].dim(axis);
  const Value at = op.cast(
      count.depends_on_data() ? op.range(op.number(0), op.cast(to, DType::int64)) : op.range(count), DType::float32);
  if (mapping == "asymmetric") return op.div(at, scale);
  if (mapping == "align_corners") return op.div(op.mul(at, op.sub(from, 1.0)), op.binary("Max", op.sub(to, 1.0), 1.0));
  Value middle = op.div(op.add(at, 0.5), scale), centred = op.sub(middle, 0.5);
  if (mapping == "tf_half_pixel_for_nn") return middle;
  if (mapping == "pytorch_half_pixel") return op.where(op.binary("Greater", to, 1.0), centred, 0.0);
  if (mapping == "half_pixel") return centred;
  return op.add(centred, op.mul(op.div(from, 2.0), op.sub(1.0, op.div(to, length))));
}

Value nearest_position(Lowering& op, const Value& at) {
  const std::string mode = op.text("nearest_mode");
  if (mode == "floor" || mode == "ceil") return op.emit(mode == "floor" ? "Floor" : "Ceil", {at});
  const double border = 0.5 + (mode == "round_prefer_floor" ? reference::usual_tie_width : -reference::usual_tie_width);
  const Value below = op.emit("Floor", {at});
  return op.add(below, op.cast(op.binary("Greater", op.sub(at, below), border), DType::float32));
}

// Of the neighbour at an offset from the element below, where the point lies `share` past that element.
Value tap_weight(Lowering& op, const Value& share, int offset) {
  const Value distance = offset > 0 ? op.sub(1.0 * offset, share) : op.sub(share, 1.0 * offset);
  if (op.text("mode") == "linear") return op.sub(1.0, distance);
  const double a = op.real("cubic_coeff_a");
  const Reals coefficients =
      offset == 0 || offset == 1 ? Reals{a + 2, -(a + 3), 0, 1} : Reals{a, -5 * a, 8 * a, -4 * a};
  Value weight = scalar(DType::float32, coefficients[0]);
  for (const double next : drop(coefficients, 1)) weight = op.add(op.mul(weight, distance), next);
  return weight;
}

Value resized_along(Lowering& op, const Value& x, int64_t axis) {
  const Value at = source_coordinates(op, axis), last = op.number(x.dim(axis) - 1, DType::float32);
  const auto inside = [&](const Value& position) { return op.binary("Min", op.binary("Max", position, 0.0), last); };
  const auto elements = [&](const Value& position) {
    return op.gather(x, op.cast(inside(position), DType::int64), axis);
  };
  if (op.text("mode") == "nearest") return elements(nearest_position(op, at));

  const Value below = op.emit("Floor", {at}), share = op.sub(at, below);
  const bool is_cubic = op.text("mode") == "cubic", drops_outside = op.flag("exclude_outside");
  const auto spread = [&](const Value& list) { return op.aligned(op.cast(list, x.dtype()), axis, x.rank()); };
  Value sum, total;
  for (int offset = is_cubic ? -1 : 0; offset <= (is_cubic ? 2 : 1); ++offset) {
    const Value position = op.add(below, 1.0 * offset);
    Value weight = tap_weight(op, share, offset);
    if (drops_outside) weight = op.mul(weight, op.cast(op.binary("Equal", position, inside(position)), DType::float32));
    // An infinity must not reach a point that gives it no weight.
    const Value weights = spread(weight), counts = op.binary("Greater", op.emit("Abs", {weights}), 0.0);
    const Value term = op.mul(op.where(counts, elements(position), 0.0), weights);
    sum = sum ? op.add(sum, term) : term;
    total = total ? op.add(total, weight) : weight;
  }
  return drops_outside ? op.div(sum, spread(total)) : sum;
}

bool resize_by_formula(Lowering& op) {
  const Value x = op.input(0), y = op.node().outputs[0];
  if (op.has("axes") || op.text("keep_aspect_ratio_policy") != "stretch" || op.flag("antialias") || !y.has_shape() ||
      op.text("coordinate_transformation_mode") == "tf_crop_and_resize" ||
      (op.text("mode") != "nearest" && !is_float(x.dtype())))
    return false;
  const Value scales = op.optional_input(2);
  Value resized = x;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const bool stays = scales ? scales.known() != nullptr && scales.known()->reals()[axis] == 1
                              : op.node().inputs[0].dim(axis) == y.dim(axis);
    if (!stays) resized = resized_along(op, resized, axis);
  }
  op.set_output(0, resized);
  return true;
}

}  // namespace

Decompositions resizing() {
  return {
      {"Pad", pad_all_axes},
      {"Pad", crop_first},
      {"Pad", wrap_by_gathering},
      {"Resize", resize_all_axes},
      {"Resize", resize_by_scales},
      {"Resize", resize_by_gathering},
      {"Resize", interpolate_as_floats},
      {"Resize", resize_by_formula},
  };
}

}  // namespace nncv::decompose
