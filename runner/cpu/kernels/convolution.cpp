// Convolutions give channels-last tensors, so a chain of them needs no copy.
#include "runner/cpu/kernels/convolution.h"

#include "runner/cpu/fusion/stage.h"
#include "runner/cpu/kernels/padding.h"
#include "runner/cpu/kernels/product.h"

namespace nncv::cpu {
namespace {

/// A product whose rows are the output's pixels, and whose depth is the window with all its channels.
void add_direct(Compiler& compiler, const Convolution& convolution) {
  const ops::Window& window = convolution.window;
  const Ints order = channels_last(convolution.x.rank()),
             pads = concat(concat({0, 0}, window.pads_before()), concat({0, 0}, window.pads_after()));
  View x = compiler.view(convolution.x);
  const bool stays = reads_well(x, 1);
  if (!all_equal(pads, 0))
    x = add_padded(compiler, x, pads, compiler.program().hold(Tensor(DType::float32, {})), stays ? x.order() : order);
  else if (!stays)
    x = compiler.dense(convolution.x, order);

  View windows = windows_in(x, window, convolution.y.extents());
  windows.extents.push_back(convolution.channels());
  windows.strides.push_back(x.strides[1]);

  const int64_t groups = convolution.groups(), filters = convolution.filters(),
                group_stride = convolution.channels() * x.strides[1];
  const Product each(windows, 1 + window.rank(), filters);
  const Epilogue epilogue = convolution.epilogue(compiler);
  const Packed weights = pack(compiler, convolution.weight, 1, epilogue.scales());
  Stage stage{"product", convolution.x, x, epilogue, {weights.view}, window.span(0), window.strides[0], 0};
  stage.run_whole = [=](const Epilogue& after) {
    for_each_item(groups, each, [&](int64_t group) {
      each.run(x.data() + (group * group_stride), weights[group], after.target().at(0, group * filters));
    });
  };
  // Larger weights would not stay in the cache from one band of rows to the next.
  constexpr int64_t most_weights = 16 << 10;
  if (x.rank() == 4 && groups == 1 && weights.view.count() <= most_weights)
    stage.run_rows = [each, weights, width = convolution.y.dim(3).value()](const float* image, int64_t begin,
                                                                           int64_t end, const Target& target) {
      each.run_rows(image, weights[0], target, Share(begin * width, end * width));
    };
  compiler.add_stage(std::move(stage));
}

/// From [groups * a, b, kernel...] to [groups, kernel..., b, a].
View grouped_weight(Compiler& compiler, const Node& node) {
  const View weight = compiler.dense(node.inputs[1]);
  const int64_t groups = AttributeReader(node.attributes).integer("group");
  return weight.reshaped(concat({groups, weight.extents[0] / groups}, drop(weight.extents, 1)))
      ->transposed(concat(concat({0}, iota(3, weight.rank() + 1)), {2, 1}));
}

void add_convolution(Compiler& compiler, const Node& node, const View& weight, const ops::Window& window) {
  const Convolution convolution{node.inputs[0], node.input(2), node.outputs[0], weight, window};
  if (add_depthwise(compiler, convolution) || add_winograd(compiler, convolution)) return;
  add_direct(compiler, convolution);
}

bool convolve(Compiler& compiler, const Node& node) {
  const ops::Window window{AttributeReader(node.attributes)};
  if (std::ranges::min(window.pads) < 0) return false;
  add_convolution(compiler, node, grouped_weight(compiler, node), window);
  return true;
}

bool convolve_transposed(Compiler& compiler, const Node& node) {
  const AttributeReader attributes(node.attributes);
  ops::Window window(attributes);
  if (!all_equal(window.strides, 1) || !all_equal(attributes.integers("output_padding"), 0)) return false;
  for (int64_t k = 0; k < 2 * window.rank(); ++k) window.pads[k] = window.span(k % window.rank()) - 1 - window.pads[k];
  if (std::ranges::min(window.pads) < 0) return false;

  View weight = grouped_weight(compiler, node);
  for (int64_t axis = 1; axis <= window.rank(); ++axis) weight = weight.reversed(axis);
  const int64_t last_axis = weight.rank() - 1;
  add_convolution(compiler, node, weight.transposed(concat(iota(0, last_axis - 1), {last_axis, last_axis - 1})),
                  window);
  return true;
}

}  // namespace

View windows_in(const View& padded, const ops::Window& window, const Ints& y_extents) {
  View windows = padded.with({erased(y_extents, 1), erased(padded.strides, 1), padded.start});
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    windows.strides[axis + 1] *= window.strides[axis];
    windows.extents.push_back(window.kernel[axis]);
    windows.strides.push_back(padded.strides[axis + 2] * window.dilations[axis]);
  }
  return windows;
}

Epilogue Convolution::epilogue(Compiler& compiler) const {
  Epilogue result(compiler, y, {channels_last(y.rank())}, Epilogue::Ability::scaled_weights, bias);
  result.allocate(compiler, channels_last(y.rank()));
  return result;
}

Kernels convolution() {
  return {
      {"Conv", convolve},
      {"ConvTranspose", convolve_transposed},
  };
}

}  // namespace nncv::cpu
