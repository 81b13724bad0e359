// Convolutions and pools, by cuDNN, by cuBLAS or by our own window kernel.
#include "graph/ops/window.h"
#include "runner/cuda/library.h"

namespace nncv::cuda {
namespace {

/// For cuDNN, which knows no images with a single axis, these get a second one.
Operation describe(const Compiler& compiler, const Node& node, const View& x, const Ints& y, const Ints& pads) {
  const ops::Window window{AttributeReader(node.attributes)};
  Convolution work{node.op == "ConvTranspose", x.extents, node.inputs[1].extents(), y, window.strides,
                   window.dilations,           pads};
  if (window.rank() == 1) {
    for (Ints* list : {&work.x, &work.weight, &work.y, &work.strides, &work.dilations})
      *list = inserted(*list, std::ssize(*list) - 1, 1);
    work.pads = inserted(work.pads, 0, 0);
  }
  return {work, x.dtype, compiler.precision_of(node.outputs[0]) != Precision::fp32};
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

bool lies_in_packs(const Operand& x) {
  const int32_t aligned_items = pack_alignment / (x.element == Element::float16 ? 2 : 4);
  return x.address % pack_alignment == 0 && x.strides.along[0] == 1 &&
         std::ranges::all_of(x.strides.along | std::views::drop(1),
                             [&](int32_t stride) { return stride % aligned_items == 0; });
}

Launch quickest_form(const Window& kernel) {
  const auto moves_by_packs = [](const Slide& slide) {
    return slide.start.along[0] == 0 && slide.x_stride % pack_size == 0 && slide.weight_stride % pack_size == 0;
  };
  const bool suits_mode =
      kernel.mode == Window::Mode::convolve ? lies_in_packs(kernel.weight) : kernel.mode == Window::Mode::maximum;
  const Slide& depth = kernel.slides[0];
  if (!suits_mode || kernel.chain.width % pack_size != 0 || !lies_in_packs(kernel.x) ||
      depth.size + depth.before + depth.after > 1 || !std::ranges::all_of(kernel.slides, moves_by_packs))
    return kernel;
  if (kernel.x.element == Element::float16) return ChannelWindow<Element::float16>{kernel};
  return ChannelWindow<Element::float32>{kernel};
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
    return quickest_form(kernel);
  };
  launch_chain(compiler, has_weight ? "depthwise" : "pool", tail.links, y, concat({first_taps, filters}, starts), make);
  tail.settle(compiler, y);
}

// There is no matrix product in it for cuDNN to be better at, and our kernel takes any chain along.
void convolve_depthwise(Compiler& compiler, const Node& node) {
  const View x = compiler.view(node.inputs[0]);
  const Ints by_channel = x.order().back() == 1 ? concat(iota(1, x.rank()), {0}) : row_major(x.rank());
  const View weight = compiler.packed(node.inputs[1], by_channel, DType::float32);
  slide_window(compiler, node, Window::Mode::convolve, weight, tail_with_bias(compiler, node));
}

/// What each window sees, as [batch, rows, columns, window..., channels]: a pool over single taps, with 0 for padding.
View patches_of(Compiler& compiler, const View& x, const Convolution& work) {
  const Ints extents = {work.y[0], work.y[2], work.y[3], work.weight[2], work.weight[3], work.x[1]}, still(6, 0);
  const View image = x.with(work.x, Layout::dense(work.x, channels_last(4)).strides);
  View taps = x.with(extents, replaced(replaced(still, 0, image.strides[0]), 5, 1));
  Views starts;
  for (const int64_t axis : {0, 1}) {
    const Ints steps = replaced(replaced(still, axis + 1, work.strides[axis]), axis + 3, work.dilations[axis]);
    for (const int64_t k : {axis + 1, axis + 3}) taps.strides[k] = steps[k] * image.strides[axis + 2];
    taps.start -= work.pads[axis] * image.strides[axis + 2];
    starts.push_back(View().with(extents, steps));
  }
  View patches = compiler.program().allocate(x.dtype, extents, row_major(6));
  launch_chain(compiler, "unfold", {}, patches, concat({taps}, starts), [=](const Chain& chain, const Sweep& sweep) {
    Window kernel{chain, Window::Mode::maximum, sweep.operand(taps), {}, {}, 0};
    for (const int64_t axis : {0, 1})
      kernel.slides[axis + 1] = Slide(sweep.strides(starts[axis]), work.x[axis + 2], work.pads[axis]);
    return quickest_form(kernel);
  });
  return patches;
}

/// cuBLAS splits long sums among its threads, which wins where the images are small. Pixels need no unfolding.
std::optional<Way> as_product(Compiler& compiler, Operation operation, const View& x, const View& weight) {
  constexpr int64_t most_patch_bytes = 16 << 20;
  const Convolution work = std::get<Convolution>(operation.work);
  const int64_t filters = work.y[1], pixels = product(work.y) / filters, depth = weight.count() / filters;
  const bool is_pointwise = depth == work.x[1] && all_equal(work.strides, 1) && all_equal(work.pads, 0);
  const int64_t bytes = pixels * depth * size_of(x.dtype);
  if (work.weight[1] != work.x[1] || (!is_pointwise && (work.x.size() > 4 || bytes > most_patch_bytes)))
    return std::nullopt;

  const auto rows = [&](int64_t count, int64_t length) { return x.with({1, count, length}, {0, length, 1}); };
  operation.work = product_of(rows(pixels, depth), rows(filters, depth).transposed({0, 2, 1}), rows(pixels, filters));
  if (is_pointwise) return Way{operation, x};
  return Way{operation, {}, [=, &compiler] { return patches_of(compiler, x, work); }, pass_milliseconds(bytes)};
}

void convolve(Compiler& compiler, const Node& node) {
  const Value &image = node.inputs[0], &filters = node.inputs[1];
  if (filters.extents()[1] == 1 && filters.extents()[0] == image.extents()[1])
    return convolve_depthwise(compiler, node);

  const ops::Window window{AttributeReader(node.attributes)};
  const DType dtype = compiler.library_type(node.outputs[0]);
  const Ints order = channels_last(image.rank()), pads = common_pads(window);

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
  const View y = compiler.program().allocate(dtype, tail.result.extents(), order);
  const Operation operation = describe(compiler, node, x, y.extents, pads);
  LibraryCall call{{{operation, x}}, compiler.packed(filters, order, dtype), y, 1};
  if (auto way = as_product(compiler, operation, x, call.weight)) call.ways.push_back(*std::move(way));
  call_library(compiler, call, tail.links, y);
  tail.settle(compiler, y);
}

// Pads crop the result here. cuDNN crops what both ends have, and a view the rest.
void convolve_transposed(Compiler& compiler, const Node& node) {
  const ops::Window window{AttributeReader(node.attributes)};
  const DType dtype = compiler.library_type(node.outputs[0]);
  const Ints order = channels_last(node.inputs[0].rank()), pads = common_pads(window);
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
  LibraryCall call{{{describe(compiler, node, x, extents, pads), x}}, weight, whole};
  if (extents == wanted) call.bias_axis = 1;
  call_library(compiler, call, tail.links, y);
  tail.settle(compiler, y);
}

void pool(Compiler& compiler, const Node& node) {
  Window::Mode mode = node.op == "MaxPool" ? Window::Mode::maximum : Window::Mode::average;
  if (AttributeReader(node.attributes).flag("count_include_pad", false)) mode = Window::Mode::padded_average;
  slide_window(compiler, node, mode, {}, Tail::of(compiler, node.outputs[0]));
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
