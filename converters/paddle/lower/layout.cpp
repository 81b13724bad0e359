// Ops that join, split, pad or reorder tensors.
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

Value transpose(Lowering& op) {
  op.ignore({"data_format"});
  const Value x = op.input("X");
  return op.transpose(x, normalize_axes(op.integers("axis"), x.rank()));
}

// Lists of sizes mix scalars with lists of one.
Value concatenate(Lowering& op) {
  const Values parts = mapped(
      op.inputs("X"), [&](const Value& part) { return part.type().shape == Shape{} ? op.flattened(part) : part; });
  return op.concat(parts, Argument{op, "axis", {"AxisTensor"}}.integer(0));
}

// A section of -1 takes what the others leave.
void split(Lowering& op) {
  const Value x = op.input("X");
  const int64_t axis = normalize_axis(Argument{op, "axis", {"AxisTensor"}}.integer(0), x.rank());
  const int64_t count = std::ssize(op.declared("Out"));
  Value sections = Argument{op, "sections", {"SectionsTensorList"}}.list();
  if (op.integer("num", 0) > 0 || !sections) {
    sections = op.sizes(Shape(count, floor_div(x.dim(axis), count)));
  } else {
    const Value rest = op.sub(op.sizes({x.dim(axis) - 1}), op.reduce("ReduceSum", sections, {0}, true));
    sections = op.where(op.binary("Equal", sections, -1.0), rest, sections);
  }
  op.set_outputs("Out", op.emit_many(count, "Split", {x, sections}, {{"axis", axis}}));
}

Rule unstack(const char* slot) {
  return [slot](Lowering& op) {
    op.ignore({"num"});
    const Value x = op.input("X");
    const int64_t axis = op.axis("axis", x, 0);
    op.set_outputs(slot,
                   mapped(iota(0, std::ssize(op.declared(slot))), [&](int64_t k) { return op.pick(x, axis, k); }));
  };
}

Value padded(Lowering& op, const Value& x, const Value& pads, const Ints& order, const Value& filling) {
  static const std::map<std::string, std::string> core_modes = {{"replicate", "edge"}, {"circular", "wrap"}};
  const std::string mode = op.text("mode", "constant");
  const Value all = op.gather(op.concat({pads, constant(Ints{0})}, 0), constant(order), 0);
  return op.emit("Pad", {x, all, mode == "constant" ? filling : Value()},
                 {{"mode", core_modes.contains(mode) ? core_modes.at(mode) : mode}});
}

Value pad(Lowering& op) {
  const Value x = op.input("X");
  const Ints order = Tensor::list(iota(0, 2 * x.rank())).reshaped({x.rank(), 2}).transposed({1, 0}).integers();
  return padded(op, x, constant(op.integers("paddings")), order, Argument{op, "pad_value"}.scalar(x.dtype(), 0));
}

// `starts` says where the pads list each spatial axis's leading pad. Its trailing pad follows, and -1 stands for 0.
Value pad_spatially(Lowering& op, const Ints& starts, const char* filling) {
  const Value x = op.input("X");
  const auto with_others = [&](const Ints& spatial) {
    return inserted(concat({-1}, spatial), has_channels_last(op) ? std::ssize(spatial) + 1 : 1, -1);
  };
  const Ints order = concat(with_others(starts), with_others(mapped(starts, [](int64_t start) { return start + 1; })));
  return padded(op, x, Argument{op, "paddings", {"Paddings"}}.list(), order, scalar(x.dtype(), op.real(filling, 0)));
}

Value flip(Lowering& op) {
  Value x = op.input("X");
  for (const int64_t axis : op.integers("axis")) x = op.slice(x, axis, -1, INT64_MIN, -1);
  return x;
}

Value roll(Lowering& op) {
  const Value x = op.input("X"), shifts = Argument{op, "shifts", {"ShiftsTensor"}}.list();
  const Ints axes = op.integers("axis", {});
  Value y = axes.empty() ? op.flattened(x) : x;
  for (int64_t k = 0; k < std::max<int64_t>(std::ssize(axes), 1); ++k) {
    const int64_t axis = axes.empty() ? 0 : axes[k];
    const Value from = op.sub(op.range(y.dim(axis)), op.pick(shifts, 0, k));
    y = op.gather(y, op.emit("Mod", {from, op.number(y.dim(axis))}), axis);
  }
  return op.reshape(y, x.shape());
}

Value pixel_shuffle(Lowering& op) {
  const Attributes attributes = {{"blocksize", op.integer("upscale_factor", 1)}, {"mode", "CRD"}};
  return to_own_layout(op, op.emit("DepthToSpace", {to_channels_first(op, op.input("X"))}, attributes));
}

// The channels, as a matrix of this many rows, are transposed.
Value shuffled(Lowering& op, const Value& x, const Dim& groups) {
  const Shape grouped = concat({x.dim(0), groups, floor_div(x.dim(1), groups)}, drop(x.shape(), 2));
  return op.reshape(op.move_axis(op.reshape(x, grouped), 1, 2), x.shape());
}

Value pixel_unshuffle(Lowering& op) {
  const Dim factor = op.integer("downscale_factor", 1);
  const Value deep = op.emit("SpaceToDepth", {to_channels_first(op, op.input("X"))}, {{"blocksize", factor.value()}});
  return to_own_layout(op, shuffled(op, deep, factor * factor));
}

Value channel_shuffle(Lowering& op) {
  return to_own_layout(
      op, shuffled(op, to_channels_first(op, op.input("X")), op.integer("groups", op.integer("group", 1))));
}

// One share of the channels comes from the frame before, and one from the frame after.
Value temporal_shift(Lowering& op) {
  const Value x = to_channels_first(op, input_of_rank(op, "X", 4));
  const Dim frames = op.integer("seg_num");
  const float share = static_cast<float>(x.dim(1).value()) * static_cast<float>(op.real("shift_ratio", 0.25));
  const Shape bounds = {0, std::lround(std::floor(share)), std::lround(std::floor(2 * share)), x.dim(1)};
  const Value clips = op.reshape(x, concat({floor_div(x.dim(0), frames), frames}, drop(x.shape(), 1)));
  const Value framed = op.emit("Pad", {clips, constant(Ints{0, 1, 0, 0, 0, 0, 1, 0, 0, 0})});
  Values parts;
  for (const int64_t start : {0, 2, 1})
    parts.push_back(
        op.slice(op.slice(framed, 1, start, start + frames), 2, bounds[parts.size()], bounds[parts.size() + 1]));
  return to_own_layout(op, op.reshape(op.concat(parts, 2), x.shape()));
}

Value triangle(Lowering& op) {
  const bool is_upper = !op.flag("lower", op.node().op == "tril");
  return op.emit("Trilu", {op.input("X"), scalar(DType::int64, op.integer("diagonal", 0))}, {{"upper", is_upper}});
}

Value partial(Lowering& op) {
  const int64_t start = op.integer("start_index", 0), length = op.integer("length", -1);
  const Values parts = mapped(op.inputs("X"), [&](const Value& x) {
    const Dim from = start < 0 ? x.dim(1) + start : start;
    return op.slice(x, 1, from, length < 0 ? x.dim(1) : from + length);
  });
  return op.node().op == "partial_concat" ? op.concat(parts, 1)
                                          : op.reduce("ReduceSum", op.stack(parts, 0), {0}, false);
}

}  // namespace

Definitions layout() {
  return {
      {"channel_shuffle", "X", result<channel_shuffle>},
      {"concat", "X axis AxisTensor", result<concatenate>},
      {"flip", "X", result<flip>},
      {"pad", "X pad_value", result<pad>},
      {"pad2d", "X Paddings", [](Lowering& op) { set_result(op, pad_spatially(op, {0, 2}, "pad_value")); }},
      {"pad3d", "X Paddings", [](Lowering& op) { set_result(op, pad_spatially(op, {4, 2, 0}, "value")); }},
      {"partial_concat", "X", result<partial>},
      {"partial_sum", "X", result<partial>},
      {"pixel_shuffle", "X", result<pixel_shuffle>},
      {"pixel_unshuffle", "X", result<pixel_unshuffle>},
      {"roll", "X ShiftsTensor", result<roll>},
      {"shuffle_channel", "X", result<channel_shuffle>},
      {"split", "X SectionsTensorList AxisTensor", split},
      {"split_with_num", "X AxisTensor", split},
      {"stack", "X -> Y", [](Lowering& op) { set_result(op, op.stack(op.inputs("X"), op.integer("axis", 0))); }},
      {"temporal_shift", "X", result<temporal_shift>},
      {"transpose", "X", result<transpose>},
      {"transpose2", "X", result<transpose>},
      {"tril", "X", result<triangle>},
      {"tril_triu", "X", result<triangle>},
      {"triu", "X", result<triangle>},
      {"unbind", "X", unstack("Out")},
      {"unstack", "X -> Y", unstack("Y")},
  };
}

}  // namespace nncv::paddle
