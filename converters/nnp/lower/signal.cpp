// Fourier transforms. The short-time ones are convolutions, as they are in nnabla.
#include <numbers>

#include "converters/nnp/lower/families.h"

namespace nncv::nnp {
namespace {

// The last axis holds the real and the imaginary part.
Value fourier(Call& op, bool is_inverse) {
  Value x = op.unsqueeze(op.input(0), {0});
  const int64_t count = op.positive("signal_ndim"), first_axis = x.rank() - 1 - count;
  if (first_axis < 1) fail(code::shape_mismatch, "the input {} has no {} signal axes", op.input(0).shape(), count);
  for (const int64_t axis : iota(first_axis, first_axis + count))
    x = op.emit("DFT", {x, {}, op.number(axis, DType::int64)}, {{"inverse", is_inverse}});
  if (op.flag("normalized")) {
    const Dim length = product(first(drop(x.shape(), first_axis), count));
    x = op.binary(is_inverse ? "Mul" : "Div", x, op.emit("Sqrt", {op.number(length, DType::float32)}));
  }
  return op.squeeze(x, {0});
}

/// How a signal is cut into frames.
struct Frames {
  int64_t size, stride;
  Reals window;

  explicit Frames(Call& op) : size(op.positive("fft_size")), stride(op.positive("stride")) {
    if (op.flag("as_istft_backward") || op.flag("as_stft_backward"))
      fail(code::unsupported, "the form that computes a gradient is not supported");
    constexpr int64_t largest = 1 << 14;
    if (size > largest) fail(code::too_large, "fft_size is {}, but at most {} is supported", size, largest);
    const int64_t length = op.positive("window_size");
    if (length > size) fail(code::bad_attribute, "the window of {} is longer than the fft_size {}", length, size);

    static const std::map<std::string, double> levels = {{"hanning", 0.5}, {"hamming", 0.54}, {"rectangular", 1}};
    const double level = levels.at(op.one_of("window_type", {"hanning", "hamming", "rectangular"}));
    window.resize(size);
    for (int64_t k = 0; k < length; ++k)
      window[((size - length) / 2) + k] = level - ((1 - level) * std::cos(turn(k, length)));
  }

  static double turn(int64_t part, int64_t whole) {
    return 2 * std::numbers::pi * static_cast<double>(part % whole) / static_cast<double>(whole);
  }

  [[nodiscard]] int64_t bins() const { return (size / 2) + 1; }

  /// A windowed wave for each bin's real part, and then one for each imaginary part.
  [[nodiscard]] Value waves(bool is_inverse) const {
    std::vector<float> values;
    for (int64_t row = 0; row < 2 * bins(); ++row) {
      const int64_t bin = row % bins();
      // The inverse counts the bins twice that have a mirror image.
      const double twins = bin == 0 || bin == size / 2 ? 1 : 2;
      const double scale = is_inverse ? twins / static_cast<double>(size) : 1;
      for (int64_t t = 0; t < size; ++t) {
        const double angle = turn(bin * t, size);
        values.push_back(static_cast<float>(scale * window[t] * (row < bins() ? std::cos(angle) : -std::sin(angle))));
      }
    }
    return constant(Tensor::of(DType::float32, {2 * bins(), 1, size}, values));
  }
};

Values stft(Call& op) {
  const Frames frames(op);
  const Ints margin = {op.flag("center") ? frames.size / 2 : 0};
  const Value x =
      op.pad(op.unsqueeze(op.input(0, 2), {1}), margin, margin, op.one_of("pad_mode", {"constant", "reflect"}));
  const Value parts = op.emit("Conv", {x, frames.waves(false)}, {{"strides", Ints{frames.stride}}});
  return op.emit_many(2, "Split", {parts, constant(Ints(2, frames.bins()))}, {{"axis", 1}});
}

// The frames are added up, and divided by what their squared windows add up to.
Value istft(Call& op) {
  op.ignore({"pad_mode"});
  const Frames frames(op);
  const auto overlap = [&](const Value& x, const Value& weight) {
    return op.squeeze(op.emit("ConvTranspose", {x, weight}, {{"strides", Ints{frames.stride}}}), {1});
  };
  const Value parts = op.concat({op.input(0, 3), op.input(1, 3)}, 1);
  const Value window = constant(Tensor::of(DType::float32, {1, 1, frames.size}, frames.window));
  const Value coverage = overlap(op.full({1, 1, parts.dim(2)}, DType::float32, 1), op.mul(window, window));
  const Value signal = op.div(overlap(parts, frames.waves(true)), coverage);
  return op.flag("center") ? op.slice(signal, 1, frames.size / 2, -(frames.size / 2)) : signal;
}

}  // namespace

Rules signal() {
  return {
      rule("FFT", [](Call& op) { return fourier(op, false); }),
      rule("IFFT", [](Call& op) { return fourier(op, true); }),
      rule("ISTFT", istft),
      rule("STFT", stft),
  };
}

}  // namespace nncv::nnp
