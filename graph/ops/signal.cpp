// Fourier transforms. The last axis of a signal holds its real part, or that and its imaginary part.
#include "graph/ops/families.h"

namespace nncv::ops {
namespace {

void check_parts(Inference& in) {
  in.expect_at_least(in.rank(0), 2, "the input has rank {}, but needs at least {}");
  in.expect_at_least(in.shape(0).back(), 1, "the last axis has {} elements, but must have 1 or 2");
  in.expect_at_least(2, in.shape(0).back(), "the last axis has {1} elements, but must have 1 or 2");
}

Dim positive(Inference& in, int64_t k, std::string_view what) {
  const Dim value = in.sizes({in.element(k)})[0];
  in.expect_at_least(value, 1, fmt::format("{} is {{}}", what));
  return value;
}

Dim one_side(const Dim& length) { return floor_div(length, 2) + 1; }

void fourier(Inference& in) {
  check_parts(in);
  const int64_t last_axis = in.rank(0) - 1;
  const bool one_sided = in.flag("onesided"), gives_real = one_sided && in.flag("inverse");
  const Dim parts = gives_real ? 1 : 2, listed = in.input(2) ? in.element(2) : -2;
  if (!listed.is_constant()) return in.set_shape(0, concat(unknown_shape(last_axis), {parts}));
  const int64_t axis = normalize_axis(listed.value(), in.rank(0));
  if (axis == last_axis)
    fail(code::bad_value, "the last axis holds the parts of a number, so it cannot be transformed");

  Dim length = gives_real ? 2 * (in.shape(0)[axis] - 1) : in.shape(0)[axis];
  if (in.input(1)) length = positive(in, 1, "the length");
  in.expect_at_least(length, 1, "the length is {}");
  const Shape shape = replaced(in.shape(0), axis, one_sided && !gives_real ? one_side(length) : length);
  in.set_shape(0, replaced(shape, last_axis, parts));
}

void short_time_fourier(Inference& in) {
  check_parts(in);
  const Shape& signal = in.shape(0, 3);
  Dim length = in.input(3) ? positive(in, 3, "the frame length") : signal[1];
  if (in.input(2) && !in.input(3)) length = in.shape(2, 1)[0];
  if (in.input(2)) length = in.expect_equal(in.shape(2, 1)[0], length, "the window has {} elements, but a frame {}");
  in.expect_at_least(length, 1, "the frame length is {}");
  in.expect_at_least(signal[1], length, "a signal of {} samples is shorter than a frame of {}");
  const Dim step = positive(in, 1, "the step");
  const Dim frames = step.depends_on_data() ? Dim::unknown() : floor_div(signal[1] - length, step) + 1;
  in.set_shape(0, Shape{signal[0], frames, in.flag("onesided") ? one_side(length) : length, 2});
}

void mel_weights(Inference& in) {
  in.set_dtype(0, dtype_numbered(in.integer("output_datatype")));
  in.set_shape(0, Shape{one_side(positive(in, 1, "the length")), in.sizes({in.element(0)})[0]});
  positive(in, 2, "the sample rate");
  for (const int64_t k : {3, 4}) std::ignore = in.element(k);
}

// The last axis holds the parts of a complex number.
Ints transformed_axes(const Node& node) {
  const Tensor* axis = node.input(2).known();
  if (node.input(2) && axis == nullptr) return mixes::all_axes(node);
  return normalize_axes({axis != nullptr ? axis->integer() : -2, -1}, node.inputs[0].rank());
}

}  // namespace

Ops signal() {
  return {
      {"DFT",
       "float index? int64? -> float",
       fourier,
       {{"inverse", 0}, {"onesided", 0}},
       Trait::none,
       transformed_axes},
      {"STFT",
       "float index float? index? -> float",
       short_time_fourier,
       {{"onesided", 1}},
       Trait::none,
       mixes::all_but_first},
      {"MelWeightMatrix", "index index index float float -> _", mel_weights, {{"output_datatype", 1}}},
  };
}

}  // namespace nncv::ops
