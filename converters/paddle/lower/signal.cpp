// Fourier transforms, and the frames of a signal that they work on.
#include "converters/paddle/lower/complex.h"
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

int64_t positive_size(const Lowering& op, std::string_view attribute) {
  const int64_t size = op.integer(attribute);
  if (size < 1) fail(code::bad_attribute, "the attribute \"{}\" is {}, but must be positive", attribute, size);
  return size;
}

// The place in the signal of each element of each frame, as [count, length].
Value frame_places(Lowering& op, const Dim& count, const Dim& length) {
  return op.add(op.unsqueeze(op.mul(op.range(count), 1.0 * positive_size(op, "hop_length")), {1}), op.range(length));
}

// The axis of time becomes two: the frames, and the elements of each.
Value framed(Lowering& op, const Value& x, int64_t axis, const Dim& length) {
  const Dim count = floor_div(x.dim(axis) - length, positive_size(op, "hop_length")) + 1;
  return op.gather(x, frame_places(op, count, length), axis);
}

// Time is the first axis or the last, and the frames' axis lies outermost.
bool starts_with_time(const Lowering& op) { return op.integer("axis", -1) == 0; }

Value frame(Lowering& op) {
  const Value frames = framed(op, op.input("X"), starts_with_time(op) ? 0 : -1, positive_size(op, "frame_length"));
  return starts_with_time(op) ? frames : op.move_axis(frames, -2, -1);
}

Value overlap_add(Lowering& op) {
  const Value x = op.input("X"), frames = starts_with_time(op) ? x : op.move_axis(op.move_axis(x, -1, 0), -1, 1);
  const Dim &count = frames.dim(0), &length = frames.dim(1);
  const Shape rest = drop(frames.shape(), 2);
  const Value silence = op.full(concat({((count - 1) * positive_size(op, "hop_length")) + length}, rest), x.dtype(), 0);
  const Values inputs = {silence, op.reshape(frame_places(op, count, length), {count * length, 1}),
                         op.reshape(frames, concat({count * length}, rest))};
  const Value sums = op.emit("ScatterND", inputs, {{"reduction", "add"}});
  return starts_with_time(op) ? sums : op.move_axis(sums, 0, -1);
}

// The forward transform along one axis. The last axis of `x` holds one part or both, and that of the result both.
Value spectrum(Emitter& op, const Value& x, int64_t axis, bool is_one_sided) {
  const Value moved = op.move_axis(x, axis, -2);
  const Shape batch = first(moved.shape(), x.rank() - 2);
  const Value rows = op.emit("DFT", {op.reshape(moved, concat({product(batch)}, last(moved.shape(), 2)))},
                             {{"onesided", is_one_sided}});
  return op.move_axis(op.reshape(rows, concat(batch, last(rows.shape(), 2))), -2, axis);
}

Value spectrum(Emitter& op, Value x, const Ints& axes) {
  for (const int64_t axis : axes) x = spectrum(op, x, axis, false);
  return x;
}

/// A backward transform is a forward one between conjugates.
class Transform {
 public:
  explicit Transform(Lowering& op) : op_(op), axes_(normalize_axes(op.integers("axes"), op.input("X").rank())) {
    if (axes_.empty()) fail(code::bad_attribute, "there is no axis to transform");
  }

  [[nodiscard]] int64_t last_axis() const { return axes_.back(); }
  [[nodiscard]] Ints other_axes() const { return first(axes_, std::ssize(axes_) - 1); }
  [[nodiscard]] Complex directed(const Complex& z) const { return op_.flag("forward") ? z : conjugate(op_, z); }

  /// The normalization names the direction that divides by the number of samples.
  [[nodiscard]] Value normalized(const Value& y, const Shape& samples) const {
    const std::string kind = op_.one_of("normalization", {"forward", "backward", "ortho"});
    const Value count = op_.number(product(picked(samples, axes_)), y.dtype());
    if (kind == "ortho") return op_.div(y, op_.emit("Sqrt", {count}));
    return (kind == "forward") == op_.flag("forward") ? op_.div(y, count) : y;
  }

  /// Goes on from the spectrum along the last axis.
  [[nodiscard]] Complex finished(const Value& along_last) const {
    return directed(from_pairs(op_, normalized(spectrum(op_, along_last, other_axes()), op_.input("X").shape())));
  }

 private:
  Lowering& op_;
  Ints axes_;
};

Complex real_to_complex(Lowering& op) {
  const Transform transform(op);
  return transform.finished(
      spectrum(op, op.unsqueeze(op.input("X"), {-1}), transform.last_axis(), op.flag("onesided")));
}

Complex complex_to_complex(Lowering& op) {
  const Transform transform(op);
  const Value pairs = to_pairs(op, transform.directed(complex_input(op, "X")));
  return transform.finished(spectrum(op, pairs, transform.last_axis(), false));
}

// The input is one side of a spectrum. The other is its mirror image, conjugated.
Value complex_to_real(Lowering& op) {
  const Transform transform(op);
  const int64_t axis = transform.last_axis(), given = op.integer("last_dim_size", 0);
  const Value pairs = to_pairs(op, transform.directed(complex_input(op, "X")));
  const Complex side = from_pairs(op, spectrum(op, pairs, transform.other_axes()));
  const Dim length = given > 0 ? given : 2 * (pairs.dim(axis) - 1);
  const Value index = op.range(length), mirrored = op.sub(op.number(length), index);
  const Value sources = op.binary("Min", index, mirrored);
  const Value signs =
      op.aligned(op.cast(op.emit("Sign", {op.sub(mirrored, index)}), pairs.dtype()), axis, side.real.rank());
  const Complex whole = {op.gather(side.real, sources, axis), op.mul(op.gather(side.imaginary, sources, axis), signs)};
  const Value y = op.pick(spectrum(op, to_pairs(op, whole), axis, false), -1, 0);
  return transform.normalized(y, y.shape());
}

Complex short_time_transform(Lowering& op) {
  const int64_t length = positive_size(op, "n_fft");
  const Value frames = op.mul(framed(op, input_of_rank(op, "X", 2), 1, length), op.input("Window"));
  const Value pairs = op.move_axis(spectrum(op, op.unsqueeze(frames, {3}), 2, op.flag("onesided", true)), 1, 2);
  return from_pairs(op, op.flag("normalized", false) ? op.div(pairs, std::sqrt(length)) : pairs);
}

}  // namespace

Definitions signals() {
  return {
      {"fft_c2c", "X X.imag", complex_result<complex_to_complex>},
      {"fft_c2r", "X X.imag", result<complex_to_real>},
      {"fft_r2c", "X", complex_result<real_to_complex>},
      {"frame", "X", result<frame>},
      {"overlap_add", "X", result<overlap_add>},
      {"stft", "X Window", complex_result<short_time_transform>},
  };
}

}  // namespace nncv::paddle
