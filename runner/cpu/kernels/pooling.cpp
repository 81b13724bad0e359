#include "runner/cpu/kernels/sliding.h"

namespace nncv::cpu {
namespace {

/// For each axis of the window and each place along it, how many elements are pooled there.
std::vector<Reals> counts_of(const Node& node, const ops::Window& window, bool counts_padding) {
  return mapped(iota(0, window.rank()), [&](int64_t axis) {
    return mapped(taps_inside(window, {axis}, node.inputs[0].extents(), node.outputs[0].extents(), counts_padding),
                  [](const Ints& taps) { return static_cast<double>(taps.size()); });
  });
}

/// An average is a depthwise convolution with equal weights. Where windows at the border hold fewer elements, a second
/// step makes up for that.
void add_average(Compiler& compiler, const Node& node, const View& x, const ops::Window& window,
                 const std::vector<Reals>& counts) {
  const Ints order = channels_last(x.rank()), extents = node.outputs[0].extents();
  const View weights = reserve_sliding_weights(compiler, window, x.extents[1]);
  std::fill_n(weights.data(), weights.count(), 1 / static_cast<float>(product(window.kernel)));

  Formula formula;
  Term corrected = formula.operand(0);
  Views factors;
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    const Reals ratios =
        mapped(counts[axis], [&](double count) { return static_cast<double>(window.kernel[axis]) / count; });
    if (std::ranges::count(ratios, 1.0) == std::ssize(ratios)) continue;
    const Ints shape = replaced(Ints(x.rank(), 1), axis + 2, std::ssize(ratios));
    factors.push_back(compiler.program().hold(Tensor::of(DType::float32, shape, ratios)).broadcast(extents));
    corrected = corrected * formula.operand(static_cast<int>(factors.size()));
  }

  const Value sums = factors.empty() ? node.outputs[0] : Value("", node.outputs[0].type());
  Epilogue epilogue(compiler, sums, {order}, Epilogue::Ability::sink);
  epilogue.allocate(compiler, order);
  Sliding(x, extents, window, weights).add_stage(compiler, node.inputs[0], epilogue);
  if (!factors.empty())
    add_formula(compiler, formula.instructions(), concat({compiler.view(sums)}, factors),
                compiler.output(node.outputs[0], order));
}

void add_maximum(Compiler& compiler, const Node& node, const View& x, const ops::Window& window) {
  Epilogue epilogue(compiler, node.outputs[0], {channels_last(x.rank())}, Epilogue::Ability::nothing);
  epilogue.allocate(compiler, channels_last(x.rank()));
  Sliding(x, node.outputs[0].extents(), window, std::nullopt).add_stage(compiler, node.inputs[0], epilogue);
}

bool pool(Compiler& compiler, const Node& node) {
  const AttributeReader attributes(node.attributes);
  const ops::Window window(attributes);
  if (node.outputs.size() > 1 || window.rank() >= Formula::most_operands) return false;
  const std::vector<Reals> counts = counts_of(node, window, attributes.flag("count_include_pad", false));
  if (std::ranges::any_of(counts, [](const Reals& along) { return std::ranges::contains(along, 0.0); })) return false;

  const View x = compiler.in_rows(node.inputs[0], channels_last(node.inputs[0].rank()));
  node.op == "MaxPool" ? add_maximum(compiler, node, x, window) : add_average(compiler, node, x, window, counts);
  return true;
}

}  // namespace

Kernels pooling() {
  return {
      {"AveragePool", pool},
      {"MaxPool", pool},
  };
}

}  // namespace nncv::cpu
