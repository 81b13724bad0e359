// Convolutions and pools.
#include "converters/torch/raise/scribe.h"
#include "graph/ops/window.h"

namespace nncv::torch {
namespace {

ops::Window window_of(const Call& op) {
  ops::Window window(op);
  require(window.rank() <= 3 && is_float(op.input(0).dtype()),
          op.node().op + " over more than three axes, or of integers");
  return window;
}

bool pads_by_size(const Call& op) { return op.text("auto_pad", "").starts_with("SAME"); }

/// Pads the input beforehand, where PyTorch's own padding will not do. The window then has none.
Code padded_input(const Call& op, ops::Window& window, bool can_pad_itself, const Code& filler) {
  const Ints axes = iota(0, window.rank());
  if (pads_by_size(op)) {
    const Codes spans = numerals(mapped(axes, [&](int64_t axis) { return window.span(axis); }));
    return call("pad_same", {op.x(), list(spans), list(numerals(window.strides)), keyword("value", filler, "0"),
                             op.text("auto_pad") == "SAME_LOWER" ? "more_before=True" : ""});
  }
  if (can_pad_itself && window.pads_before() == window.pads_after()) return op.x();
  Ints pairs;
  for (const int64_t axis : axes) pairs = concat({window.pads[axis], window.pads_after()[axis]}, pairs);
  std::ranges::fill(window.pads, 0);
  return call("F.pad", {op.x(), tuple(numerals(pairs)), keyword("value", filler, "0")});
}

/// As a layer if the weights are the model's own, and else as a function.
Code convolved(const Call& op, const Code& x, const ops::Window& window, bool is_transposed,
               const std::vector<Argument>& more) {
  const std::vector<Argument> settings =
      concat(concat(std::vector<Argument>{{"stride", window_sizes(window.strides), "1"},
                                          {"padding", window_sizes(window.pads_before()), "0"}},
                    more),
             {{"dilation", window_sizes(window.dilations), "1"}, {"groups", fmt::to_string(op.integer("group")), "1"}});
  if (!op.has_weights({1, 2})) {
    const Codes named =
        mapped(settings, [](const Argument& setting) { return keyword(setting.label, setting.value, setting.usual); });
    return call(fmt::format("F.conv{}{}d", is_transposed ? "_transpose" : "", window.rank()),
                concat({x, op.x(1), op.input(2) ? op.x(2) : ""}, named));
  }
  const Ints weight = op.input(1).extents();
  Codes channels = numerals({weight[1] * op.integer("group"), weight[0]});
  if (is_transposed) std::swap(channels[0], channels[1]);
  const std::vector<Argument> sizes = {
      {"in_channels", channels[0]}, {"channels", channels[1]}, {"kernel_size", window_sizes(window.kernel)}};
  const Member member{fmt::format("nn.Conv{}{}d", is_transposed ? "Transpose" : "", window.rank()),
                      is_transposed ? "deconv" : "conv",
                      concat(concat(sizes, settings), {{"bias", truth(bool(op.input(2))), "True"}})};
  return call(op.layer(member, {{"weight", op.input(1)}, {"bias", op.input(2)}}), {x});
}

void convolve(const Call& op) {
  ops::Window window = window_of(op);
  const Code x = padded_input(op, window, true, "0");
  op.give(convolved(op, x, window, false, {}));
}

// Pads crop the result. What one end loses more than the other is cut off afterwards.
void convolve_transposed(const Call& op) {
  ops::Window window = window_of(op);
  const Ints extra = op.integers("output_padding");
  require(!pads_by_size(op) && !op.has("output_shape") && std::ranges::equal(extra, window.strides, std::less{}) &&
              std::ranges::min(window.pads) >= 0,
          "a ConvTranspose whose padding depends on its size, or exceeds its stride");
  Codes index = {"..."};
  const bool is_even = window.pads_before() == window.pads_after();
  for (int64_t axis = 0; axis < window.rank() && !is_even; ++axis) {
    const int64_t before = std::exchange(window.pads[axis], 0), after = window.pads_after()[axis];
    index.push_back(
        fmt::format("{}:{}", before > 0 ? fmt::to_string(before) : "", after > 0 ? fmt::to_string(-after) : ""));
  }
  const Code y = convolved(op, op.x(), window, true, {{"output_padding", window_sizes(extra), "0"}});
  op.give(is_even ? y : y + list(index));
}

void pool(const Call& op) {
  ops::Window window = window_of(op);
  const bool averages = op.node().op == "AveragePool", rounds_up = op.flag("ceil_mode"),
             counts_padding = op.flag("count_include_pad", false);
  const bool has_small_pads = std::ranges::equal(window.pads_before(), window.kernel,
                                                 [](int64_t pad, int64_t size) { return 2 * pad <= size; });
  const bool pads_itself = !pads_by_size(op) && has_small_pads && window.pads_before() == window.pads_after();
  require(!op.output(1), "a MaxPool that gives indices");
  require(!averages || all_equal(window.dilations, 1), "an average with dilations");
  require(pads_itself || !rounds_up, "a pool that rounds up and pads unevenly");

  const auto pooled = [&](const Code& x) {
    const Code kernel = window_sizes(window.kernel);
    return call(
        fmt::format("F.{}_pool{}d", averages ? "avg" : "max", window.rank()),
        {x, kernel, keyword("stride", window_sizes(window.strides), kernel),
         keyword("padding", window_sizes(window.pads_before()), "0"),
         keyword("dilation", window_sizes(window.dilations), "1"), keyword("ceil_mode", truth(rounds_up), "False"),
         averages && !counts_padding && !all_equal(window.pads, 0) ? "count_include_pad=False" : ""});
  };
  const Code x = padded_input(op, window, has_small_pads, averages ? "0" : "-torch.inf");
  if (pads_itself || !averages || counts_padding) return op.give(pooled(x));
  // The share of each window that lies in the image makes up for the zeros.
  Code ones = x;
  ones.replace(ones.find(op.x()), op.x().size(), call("torch.ones_like", {op.x()}));
  op.give(fill("{} / {}", {op.temporary(pooled(x), "sums"), op.temporary(pooled(ones), "shares")}));
}

void fold_columns(const Call& op) {
  const Codes image = op.numbers(1);
  const Ints pads = op.integers("pads", Ints(4));
  require(image.size() == 2 && first(pads, 2) == drop(pads, 2), "a Col2Im that is not over two evenly padded axes");
  op.give(call("F.fold", {op.x(), tuple(image), tuple(op.numbers(2)),
                          keyword("dilation", window_sizes(op.integers("dilations", {1})), "1"),
                          keyword("padding", window_sizes(first(pads, 2)), "0"),
                          keyword("stride", window_sizes(op.integers("strides", {1})), "1")}));
}

void deform(const Call& op) {
  const ops::Window window = window_of(op);
  require(window.rank() == 2 && window.pads_before() == window.pads_after(),
          "a DeformConv that is not over two evenly padded axes");
  op.give(call(
      "torchvision.ops.deform_conv2d",
      {op.x(), op.x(2), op.x(1), keyword("bias", op.x(3), "None"), keyword("stride", window_sizes(window.strides), "1"),
       keyword("padding", window_sizes(window.pads_before()), "0"),
       keyword("dilation", window_sizes(window.dilations), "1"), keyword("mask", op.x(4), "None")}));
}

}  // namespace

CallRules windows() {
  return {{"AveragePool", pool},  {"Col2Im", fold_columns}, {"Conv", convolve}, {"ConvTranspose", convolve_transposed},
          {"DeformConv", deform}, {"MaxPool", pool}};
}

}  // namespace nncv::torch
