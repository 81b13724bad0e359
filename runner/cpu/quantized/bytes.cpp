// Quantizing, dequantizing, and the ops between those that need no floats.
#include <cmath>

#include "graph/ops/op.h"
#include "runner/cpu/kernels/convolution.h"
#include "runner/cpu/kernels/padding.h"
#include "runner/cpu/kernels/product.h"
#include "runner/cpu/quantized/coding.h"
#include "runner/cpu/vector/rows.h"

namespace nncv::cpu {
namespace {

bool has_one_scale(const Node& node, const Value& bytes, const Value& floats) {
  return is_byte(bytes.dtype()) && floats.dtype() == DType::float32 && node.inputs[1].dtype() == DType::float32 &&
         is_single(node.inputs[1]) && !AttributeReader(node.attributes).flag("precision", false);
}

vector::Coding coding_in(const View& scale, const View& zero) {
  return {*scale.data(), byte_in(zero), zero.dtype == DType::int8};
}

void quantize_all(const View& x, const vector::Coding& coding, const View& y) {
  parallel_for(x.count(), 1, [&](int64_t begin, int64_t end) {
    vector::quantize(x.data() + begin, end - begin, coding, y.data<uint8_t>() + begin);
  });
}

bool quantize(Compiler& compiler, const Node& node) {
  if (!has_one_scale(node, node.outputs[0], node.inputs[0])) return false;
  const Ints order = compiler.view(node.inputs[0]).order();
  const View x = compiler.dense(node.inputs[0], order), y = compiler.output(node.outputs[0], order);
  const View scale = compiler.view(node.inputs[1]), zero = zero_point(compiler, node.input(2), y.dtype);
  compiler.add_step("bytes", {x, y, scale, zero}, [=] { quantize_all(x, coding_in(scale, zero), y); });
  return true;
}

bool dequantize(Compiler& compiler, const Node& node) {
  if (!has_one_scale(node, node.inputs[0], node.outputs[0])) return false;
  compiler.defer(node.outputs[0], [&] {
    const Ints order = compiler.view(node.inputs[0]).order();
    const View x = compiler.dense(node.inputs[0], order), y = compiler.output(node.outputs[0], order);
    const View scale = compiler.view(node.inputs[1]), zero = zero_point(compiler, node.input(2), x.dtype);
    compiler.add_step("bytes", {x, y, scale, zero}, [=] {
      parallel_for(x.count(), 1, [&](int64_t begin, int64_t end) {
        vector::dequantize({x.data<uint8_t>() + begin, coding_in(scale, zero)}, end - begin, y.data() + begin);
      });
    });
  });
  return true;
}

/// The least and the largest of some numbers and 0.
std::array<float, 2> range_with_zero(const View& x, const View& scratch) {
  const int64_t parts = scratch.extents[1];
  constexpr std::array kinds = {vector::Reduction::minimum, vector::Reduction::maximum};
  in_parts(parts - 1, [&](int64_t part) {
    const Share share(x.count(), part, parts - 1);
    for (const int k : {0, 1})
      vector::reduce(kinds[k], x.data() + share.begin, share.size(), 1, 1, 1, scratch.data() + (k * parts) + part);
  });
  std::array<float, 2> range{};
  for (const int k : {0, 1}) {
    scratch.data()[((k + 1) * parts) - 1] = 0;
    vector::reduce(kinds[k], scratch.data() + (k * parts), parts, 1, 1, 1, &range[k]);
  }
  return range;
}

bool quantize_dynamically(Compiler& compiler, const Node& node) {
  if (node.inputs[0].dtype() != DType::float32 || node.outputs.size() != 3) return false;
  const Ints order = compiler.view(node.inputs[0]).order();
  const View x = compiler.dense(node.inputs[0], order), y = compiler.output(node.outputs[0], order);
  const View scale = compiler.output(node.outputs[1]), zero = compiler.output(node.outputs[2]);
  const View scratch = compiler.program().allocate_floats({2, threads_for(x.count()) + 1});
  compiler.add_step("bytes", {x, y, scale, zero, scratch}, [=] {
    const auto [low, high] = range_with_zero(x, scratch);
    *scale.data() = high == low ? 1 : (high - low) / UINT8_MAX;
    const float steps = -low / *scale.data();
    *zero.data<uint8_t>() =
        std::isnan(steps) ? 0 : static_cast<uint8_t>(std::nearbyint(std::clamp<float>(steps, 0, UINT8_MAX)));
    quantize_all(x, coding_in(scale, zero), y);
  });
  return true;
}

bool add_bytes(Compiler& compiler, const Node& node) {
  const auto left = bytes_behind(compiler, node.inputs[0]), right = bytes_behind(compiler, node.inputs[1]);
  const auto result = left && right ? Quantizing::of(compiler, node.outputs[0]) : std::nullopt;
  if (!left || !right || !result || node.inputs[0].type() != node.inputs[1].type()) return false;

  result->absorb(compiler);
  const Ints order = compiler.view(left->bytes).order();
  const View a = compiler.dense(left->bytes, order), b = compiler.dense(right->bytes, order),
             y = compiler.output(result->bytes, order);
  compiler.add_step("bytes", {a, b, y},
                    [a, b, y, first = left->coding, second = right->coding, coding = result->coding] {
                      parallel_for(y.count(), 1, [&](int64_t begin, int64_t end) {
                        vector::add_coded({a.data<uint8_t>() + begin, first}, {b.data<uint8_t>() + begin, second},
                                          end - begin, coding, y.data<uint8_t>() + begin);
                      });
                    });
  return true;
}

/// A node that only picks or moves its input's elements can do so with their bytes, if they are coded alike at both
/// ends. The result is that node on bytes.
std::optional<Node> on_bytes(Compiler& compiler, const Node& node) {
  const auto x = node.outputs.size() == 1 ? bytes_behind(compiler, node.inputs[0]) : std::nullopt;
  const auto y = x ? Quantizing::of(compiler, node.outputs[0]) : std::nullopt;
  const auto numbers = [](const vector::Coding& coding) {
    return std::tie(coding.scale, coding.zero, coding.least, coding.most);
  };
  if (!x || !y || numbers(x->coding) != numbers(y->coding)) return std::nullopt;
  Node changed = node;
  changed.inputs[0] = x->bytes;
  changed.outputs[0] = y->bytes;
  return changed;
}

bool compile_on_bytes(Compiler& compiler, const Node& node) {
  const auto changed = on_bytes(compiler, node);
  const auto takes_it = [&](const Kernel& kernel) {
    return kernel.takes_any_type && kernel.compile(compiler, *changed);
  };
  if (!changed || std::ranges::none_of(kernels().at(node.op), takes_it)) return false;
  Quantizing::of(compiler, node.outputs[0]).value().absorb(compiler);
  return true;
}

bool pool_bytes(Compiler& compiler, const Node& node) {
  const Value& image = node.inputs[0];
  if (!is_byte(image.dtype()) || node.outputs.size() != 1) return false;
  const ops::Window window{AttributeReader(node.attributes)};
  const Ints order = channels_last(image.rank()), extents = node.outputs[0].extents();
  Ints pads = concat(concat({0, 0}, window.pads_before()), {0, 0});
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    const int64_t reach = ((extents[axis + 2] - 1) * window.strides[axis]) + window.span(axis);
    pads.push_back(std::max<int64_t>(reach - window.pads[axis] - image.extents()[axis + 2], 0));
    // A window that meets nothing but padding has no largest byte.
    if (window.dilations[axis] > 1 || std::max(window.pads[axis], pads.back()) >= window.kernel[axis] ||
        window.pads[axis] < 0)
      return false;
  }

  const View lowest = compiler.program().hold(Tensor::scalar(image.dtype(), lowest_of(image.dtype())));
  const View x = add_padded(compiler, compiler.view(image), pads, lowest, order),
             y = compiler.output(node.outputs[0], order);
  const Product places(windows_in(x, window, extents), 1 + window.rank(), 1);
  compiler.add_step("bytes", {x, y}, [=, channels = extents[1]] {
    places.for_each_piece([&](const Product::Piece& piece) {
      vector::largest_bytes({x.data<uint8_t>(), piece.starts}, places.offsets(), channels, x.dtype == DType::int8,
                            y.data<uint8_t>() + (piece.rows.begin * channels), channels);
    });
  });
  return true;
}

}  // namespace

Kernels bytes() {
  Kernels kernels = {
      {"Add", add_bytes},
      {"DequantizeLinear", dequantize, true},
      {"DynamicQuantizeLinear", quantize_dynamically, true},
      {"MaxPool", pool_bytes, true},
      {"QuantizeLinear", quantize, true},
  };
  for (const std::string_view name : concat(core_op_names(Trait::reshapes), {"MaxPool", "Slice", "Transpose"}))
    kernels.emplace_back(name, compile_on_bytes, true);
  return kernels;
}

}  // namespace nncv::cpu
