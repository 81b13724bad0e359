// Convolutions and pools, by cuDNN or by our own window kernel.
#include "graph/ops/window.h"
#include "runner/cuda/library.h"

namespace nncv::cuda {
namespace {

using Mode = ImageOp::Mode;

/// Tensor cores want the channels last. Without them, cuDNN's float32 kernels are written for planes.
bool wants_channels_last(const Compiler& compiler, DType dtype) {
  return dtype == DType::float16 || compiler.card().precision() != Precision::fp32;
}

/// For cuDNN, which knows no images with a single axis, these get a second one.
ImageOp describe(const Compiler& compiler, Mode mode, const View& x, bool is_channels_last, const Ints& weight,
                 const Ints& y, const ops::Window& window, const Ints& pads) {
  ImageOp op{mode,
             x.dtype,
             compiler.card().precision() != Precision::fp32,
             is_channels_last,
             x.extents,
             weight,
             y,
             window.strides,
             window.dilations,
             pads};
  if (window.rank() > 1) return op;
  for (Ints* list : {&op.x, &op.weight, &op.y, &op.strides, &op.dilations})
    *list = inserted(*list, std::ssize(*list) - 1, 1);
  op.pads = inserted(op.pads, 0, 0);
  return op;
}

LibraryCall call_for(Compiler& compiler, const ImageOp& op, const View& x, const View& weight, const View& y) {
  return {x, weight, y, [&card = compiler.card(), op](const Epilogue& epilogue) {
            ImageOp fused = op;
            fused.epilogue = epilogue;
            return card.prepare(fused);
          }};
}

/// The padding that both ends of each axis have.
Ints common_pads(const ops::Window& window) {
  return mapped(iota(0, window.rank()),
                [&](int64_t axis) { return std::min(window.pads[axis], window.pads_after()[axis]); });
}

Tail tail_with_bias(Compiler& compiler, const Node& node) {
  const Value& y = node.outputs[0];
  return Tail::of(compiler, y,
                  node.input(2) ? Links{{Function::add, per_channel(compiler, node.inputs[2], y)}} : Links{});
}

/// `weight` is [channels, 1, window...], or has no buffer for a pool.
void slide_window(Compiler& compiler, const Node& node, Window::Mode mode, const View& weight, const Tail& tail) {
  const ops::Window window{AttributeReader(node.attributes)};
  const View x = compiler.view(node.inputs[0]), y = compiler.allocate(tail.result, x.order(), x);
  const Ints still(y.rank(), 0);
  View first_taps = x.with(y.extents, x.strides);
  Views starts;
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    first_taps.start -= window.pads[axis] * x.strides[axis + 2];
    first_taps.strides[axis + 2] *= window.strides[axis];
    starts.push_back(View().with(y.extents, replaced(still, axis + 2, window.strides[axis])));
  }
  const bool has_weight = weight.buffer != nullptr;
  const View filters = weight.with(y.extents, replaced(still, 1, has_weight ? weight.strides[0] : 0));
  const auto lowest = static_cast<float>(lowest_of(node.outputs[0].dtype()));

  const auto make = [=](const Chain& chain, const Sweep& sweep) {
    Window kernel{chain, mode, sweep.operand(first_taps), has_weight ? sweep.operand(filters) : Operand(), {}, lowest};
    for (int64_t axis = 0; axis < window.rank(); ++axis)
      kernel.slides[Window::axes - window.rank() + axis] =
          Slide(sweep.strides(starts[axis]), x.extents[axis + 2], window.pads[axis], window.pads_after()[axis],
                window.kernel[axis], window.dilations[axis], x.strides[axis + 2] * window.dilations[axis],
                has_weight ? weight.strides[axis + 2] : 0);
    return kernel;
  };
  launch_chain(compiler, has_weight ? "depthwise" : "pool", tail.links, y, concat({first_taps, filters}, starts), make);
  tail.settle(compiler, y);
}

// There is no matrix product in it for cuDNN to be better at, and our kernel takes any chain along.
bool convolve_depthwise(Compiler& compiler, const Node& node) {
  const View x = compiler.view(node.inputs[0]);
  const Ints by_channel = x.order().back() == 1 ? concat(iota(1, x.rank()), {0}) : row_major(x.rank());
  const View weight = compiler.packed(node.inputs[1], by_channel, node.inputs[1].dtype());
  slide_window(compiler, node, Window::Mode::convolve, weight, tail_with_bias(compiler, node));
  return true;
}

bool convolve(Compiler& compiler, const Node& node) {
  const Value &image = node.inputs[0], &filters = node.inputs[1];
  if (filters.extents()[1] == 1 && filters.extents()[0] == image.extents()[1])
    return convolve_depthwise(compiler, node);

  const ops::Window window{AttributeReader(node.attributes)};
  const DType dtype = compiler.library_type(node.outputs[0]);
  const bool is_channels_last = wants_channels_last(compiler, dtype);
  const Ints order = image_order(is_channels_last, image.rank()), pads = common_pads(window);

  // Most of cuDNN's engines pad both ends alike, so what one end has more is added beforehand.
  Ints more(2 * image.rank());
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    more[axis + 2] = window.pads[axis] - pads[axis];
    more[axis + 2 + image.rank()] = window.pads_after()[axis] - pads[axis];
  }
  const View x = all_equal(more, 0)
                     ? compiler.packed(image, order, dtype)
                     : padded(compiler, compiler.view(image), order, more, compiler.program().hold(Tensor(dtype, {})));

  const Tail tail = tail_with_bias(compiler, node);
  const View weight = compiler.packed(filters, order, dtype);
  const View y = compiler.program().allocate(dtype, tail.result.extents(), order);
  const ImageOp op = describe(compiler, Mode::convolve, x, is_channels_last, weight.extents, y.extents, window, pads);
  LibraryCall call = call_for(compiler, op, x, weight, y);
  call.bias_axis = 1;
  if (!call_library(compiler, call, tail.links, y)) return false;
  tail.settle(compiler, y);
  return true;
}

// Pads crop the result here. cuDNN crops what both ends have, and a view the rest.
bool convolve_transposed(Compiler& compiler, const Node& node) {
  const ops::Window window{AttributeReader(node.attributes)};
  const DType dtype = compiler.library_type(node.outputs[0]);
  const bool is_channels_last = wants_channels_last(compiler, dtype);
  const Ints order = image_order(is_channels_last, node.inputs[0].rank()), pads = common_pads(window);
  const View x = compiler.packed(node.inputs[0], order, dtype), weight = compiler.packed(node.inputs[1], order, dtype);

  const Ints wanted = node.outputs[0].extents();
  Ints extents = wanted;
  for (int64_t axis = 0; axis < window.rank(); ++axis)
    extents[axis + 2] += window.pads[axis] + window.pads_after()[axis] - (2 * pads[axis]);
  const View whole = compiler.program().allocate(dtype, extents, order);
  View y = whole;
  for (int64_t axis = 0; axis < window.rank(); ++axis)
    y = y.sliced(axis + 2, window.pads[axis] - pads[axis], wanted[axis + 2]);

  const Tail tail = tail_with_bias(compiler, node);
  const ImageOp op =
      describe(compiler, Mode::convolve_transposed, x, is_channels_last, weight.extents, extents, window, pads);
  LibraryCall call = call_for(compiler, op, x, weight, whole);
  if (extents == wanted) call.bias_axis = 1;
  if (!call_library(compiler, call, tail.links, y)) return false;
  tail.settle(compiler, y);
  return true;
}

/// Whether cuDNN's pools mean the same: they have no dilation, and no window overhangs the padding or misses the image.
bool is_plain_pool(const ops::Window& window, const Ints& x, const Ints& y) {
  return std::ranges::all_of(iota(0, window.rank()), [&](int64_t axis) {
    const int64_t pad = window.pads[axis], room = x[axis + 2] + (2 * pad) - window.kernel[axis];
    return pad == window.pads_after()[axis] && pad < window.kernel[axis] && window.dilations[axis] == 1 && room >= 0 &&
           y[axis + 2] == (room / window.strides[axis]) + 1;
  });
}

bool pool_by_library(Compiler& compiler, const Node& node, Mode mode) {
  const ops::Window window{AttributeReader(node.attributes)};
  const View given = compiler.view(node.inputs[0]);
  const bool is_channels_last = given.is_dense(channels_last(given.rank()));
  const Ints order = image_order(is_channels_last, given.rank());
  if (!given.is_dense(order) || !is_plain_pool(window, given.extents, node.outputs[0].extents())) return false;

  const View x = compiler.packed(node.inputs[0], order, given.dtype);
  const View y = compiler.program().allocate(x.dtype, node.outputs[0].extents(), order);
  const ImageOp op =
      describe(compiler, mode, x, is_channels_last, window.kernel, y.extents, window, window.pads_before());
  if (!call_library(compiler, call_for(compiler, op, x, {}, y), {}, y)) return false;
  compiler.bind(node.outputs[0], y);
  return true;
}

bool pool(Compiler& compiler, const Node& node) {
  std::pair modes{Mode::maximum, Window::Mode::maximum};
  if (node.op == "AveragePool") modes = {Mode::average, Window::Mode::average};
  if (AttributeReader(node.attributes).flag("count_include_pad", false))
    modes = {Mode::padded_average, Window::Mode::padded_average};
  if (!pool_by_library(compiler, node, modes.first))
    slide_window(compiler, node, modes.second, {}, Tail::of(compiler, node.outputs[0]));
  return true;
}

// Positions in the padding, too, must fit into 32 bits.
bool has_fitting_window(const Node& node) {
  const ops::Window window{AttributeReader(node.attributes)};
  const Ints x = node.inputs[0].extents();
  auto padded_count = static_cast<double>(x[0] * x[1]);
  for (int64_t axis = 0; axis < window.rank(); ++axis)
    padded_count *= static_cast<double>(x[axis + 2]) + static_cast<double>(window.pads[axis]) +
                    static_cast<double>(window.pads_after()[axis]) + static_cast<double>(window.span(axis));
  return gives_floats(node) && node.outputs.size() == 1 && window.rank() <= Window::axes &&
         padded_count <= most_elements;
}

// To cuDNN it is a convolution run backwards, and no convolution has more input than a whole further stride.
bool undoes_a_convolution(const Node& node) {
  const AttributeReader attributes(node.attributes);
  return has_fitting_window(node) &&
         std::ranges::equal(attributes.integers("output_padding"), attributes.integers("strides"), std::less{});
}

}  // namespace

OpRules convolution() {
  return {
      {"AveragePool", pool, has_fitting_window},
      {"Conv", convolve, has_fitting_window},
      {"ConvTranspose", convolve_transposed, undoes_a_convolution},
      {"MaxPool", pool, has_fitting_window},
  };
}

}  // namespace nncv::cuda
