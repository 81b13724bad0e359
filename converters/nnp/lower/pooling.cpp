#include "converters/nnp/lower/families.h"

namespace nncv::nnp {
namespace {

struct Pooling {
  Ints kernel, stride, pad;
  bool ignores_border, channel_last;

  explicit Pooling(Call& op)
      : kernel(op.integers("kernel")),
        stride(op.integers("stride").empty() ? kernel : op.integers("stride", rank())),
        pad(op.integers("pad", rank())),
        ignores_border(op.flag("ignore_border")),
        channel_last(op.flag("channel_last")) {
    if (kernel.empty() || std::ranges::min(concat(kernel, stride)) < 1)
      fail(code::bad_attribute, "the kernel {} and the stride {} must be positive", kernel, stride);
    if (std::ranges::min(pad) < 0) fail(code::bad_attribute, "the padding {} must not be negative", pad);
  }

  [[nodiscard]] int64_t rank() const { return std::ssize(kernel); }

  // Unless the border is ignored, a window starts at every stride up to the input's last element.
  [[nodiscard]] Ints pad_after(const Value& images) const {
    if (ignores_border) return pad;
    return mapped(iota(0, rank()), [&](int64_t k) {
      const Dim last_start = images.dim(k + 2) + pad[k] - 1;
      if (!last_start.is_constant()) return kernel[k] - 1;
      return std::max<int64_t>(kernel[k] - 1 - (last_start.value() % stride[k]), 0);
    });
  }

  [[nodiscard]] Attributes attributes(const Ints& before, const Ints& after) const {
    return {{"kernel_shape", kernel}, {"strides", stride}, {"pads", concat(before, after)}};
  }
  [[nodiscard]] Attributes attributes(const Value& images) const { return attributes(pad, pad_after(images)); }
};

Value pooled(Call& op, Value (*pool)(Call&, const Pooling&, const Value&)) {
  const Pooling pooling(op);
  return op.as_images(op.input(0), pooling.rank(), pooling.channel_last,
                      [&](const Value& images) { return pool(op, pooling, images); });
}

Value largest(Call& op, const Pooling& pooling, const Value& images) {
  return op.emit("MaxPool", {images}, pooling.attributes(images));
}

Value mean_with_padding(Call& op, const Pooling& pooling, const Value& images) {
  return op.emit("AveragePool", {images}, concat(pooling.attributes(images), {{"count_include_pad", 1}}));
}

Value sum(Call& op, const Pooling& pooling, const Value& images) {
  return op.mul(mean_with_padding(op, pooling, images), static_cast<double>(product(pooling.kernel)));
}

// `including_pad` counts the padding, but not what overhangs it.
Value mean(Call& op, const Pooling& pooling, const Value& images) {
  if (!op.flag("including_pad") || all_equal(pooling.pad, 0))
    return op.emit("AveragePool", {images}, pooling.attributes(images));
  const Ints after = pooling.pad_after(images), axes = iota(0, pooling.rank());
  const Ints counted = mapped(axes, [&](int64_t k) { return std::min(after[k], pooling.pad[k]); });
  if (counted == after) return mean_with_padding(op, pooling, images);
  const Ints overhang = mapped(axes, [&](int64_t k) { return after[k] - counted[k]; });
  return op.emit("AveragePool", {op.pad(images, pooling.pad, counted, "constant")},
                 pooling.attributes(Ints(axes.size(), 0), overhang));
}

// Each window's gradient is added to the place of its maximum.
Value max_pooling_backward(Call& op) {
  const Pooling pooling(op);
  const Value x = op.input(1);
  const Value gradient =
      pooling.channel_last ? op.move_axis(op.input(0), -1, x.rank() - pooling.rank() - 1) : op.input(0);
  return op.as_images(x, pooling.rank(), pooling.channel_last, [&](const Value& images) {
    const Value places = op.emit_many(2, "MaxPool", {images}, pooling.attributes(images))[1];
    const Shape flat = {product(places.shape())};
    const Value zeros = op.full({product(images.shape())}, DType::float32, 0);
    return op.reshape(op.emit("ScatterElements", {zeros, op.reshape(places, flat), op.reshape(gradient, flat)},
                              {{"reduction", "add"}}),
                      images.shape());
  });
}

Value unpooling(Call& op) {
  const Value x = op.input(0);
  const Ints kernel = concat(op.integers("kernel"), Ints(op.flag("channel_last") ? 1 : 0, 1));
  if (std::ssize(kernel) > x.rank()) fail(code::bad_attribute, "the kernel has more axes than the input {}", x.shape());
  const Tensor scales = Tensor::list(concat(Ints(x.rank() - kernel.size(), 1), kernel)).cast(DType::float32);
  return op.emit("Resize", {x, {}, constant(scales)},
                 {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}});
}

}  // namespace

Rules pooling() {
  return {
      rule("AveragePooling", [](Call& op) { return pooled(op, mean); }),
      rule("GlobalAveragePooling", [](Call& op) { return op.emit("GlobalAveragePool", {op.input(0)}); }),
      rule("MaxPooling", [](Call& op) { return pooled(op, largest); }),
      rule("MaxPoolingBackward", max_pooling_backward),
      rule("SumPooling", [](Call& op) { return pooled(op, sum); }),
      rule("Unpooling", unpooling),
  };
}

}  // namespace nncv::nnp
