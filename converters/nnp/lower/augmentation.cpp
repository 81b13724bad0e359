// Functions that vary images for training. Console leaves them in the network that runs, with nothing left to chance.
#include "converters/nnp/lower/families.h"

namespace nncv::nnp {
namespace {

// What each argument of ImageAugmentation is when it changes nothing.
constexpr auto calm_arguments = std::to_array<std::pair<std::string_view, double>>({
    {"angle", 0},
    {"aspect_ratio", 1},
    {"brightness", 0},
    {"contrast", 1},
    {"distortion", 0},
    {"noise", 0},
});

[[noreturn]] void refuse_chance(const std::string& cause) {
  fail(code::unsupported, "{}, which makes the result random; nncv runs this function only where nothing is", cause);
}

// The input's shape, with the argument "shape" in place of its last axes.
Shape shape_of_result(Call& op, const Value& x, int64_t least_axes) {
  const Ints sizes = op.integers("shape");
  if (std::ssize(sizes) < least_axes || std::ssize(sizes) > x.rank())
    fail(code::bad_attribute, "the argument \"shape\" is {}, which does not fit the input {}", sizes, x.shape());
  return concat(first(x.shape(), x.rank() - std::ssize(sizes)), to_shape(sizes));
}

Value random_crop(Call& op) {
  op.ignore({"base_axis", "seed"});
  const Value x = op.input(0);
  if (shape_of_result(op, x, 0) != x.shape())
    refuse_chance(fmt::format("\"shape\" is {}, and not all of the input {}", op.integers("shape"), x.shape()));
  return op.emit("Identity", {x});
}

// Linear interpolation with the edges repeated. nnabla adds up its steps in floats, and their rounding shows.
Value sampled_along(Call& op, const Value& x, int64_t axis, int64_t count, float start, float step) {
  const int64_t end = x.dim(axis).value() - 1;
  Ints below, above;
  Reals shares;
  for (float position = start; std::ssize(below) < count; position += step) {
    const double inside = std::clamp<double>(position, 0, static_cast<double>(end));
    below.push_back(static_cast<int64_t>(inside));
    above.push_back(std::min(below.back() + 1, end));
    shares.push_back(inside - std::floor(inside));
  }
  const bool hits_pixels = std::ranges::max(shares) == 0;
  if (hits_pixels && below == iota(0, end + 1)) return x;
  Value low = op.gather(x, constant(below), axis);
  if (hits_pixels) return low;
  const Value share = op.aligned(constant(Tensor::of(DType::float32, {count}, shares)), axis, x.rank());
  return op.add(op.mul(low, op.sub(1.0, share)), op.mul(op.gather(x, constant(above), axis), share));
}

void expect_calm_arguments(Call& op) {
  for (const auto& [name, calm] : calm_arguments)
    if (op.real(name) != calm) refuse_chance(fmt::format("\"{}\" is {:g} and not {}", name, op.real(name), calm));
  for (const std::string_view name : {"flip_lr", "flip_ud"})
    if (op.flag(name)) refuse_chance(fmt::format("\"{}\" is set", name));
  if (op.real("min_scale") != op.real("max_scale")) refuse_chance(R"("min_scale" and "max_scale" differ)");
}

Value image_augmentation(Call& op) {
  op.ignore({"brightness_each", "contrast_center", "contrast_each", "seed"});
  expect_calm_arguments(op);
  Value y = op.input(0);
  const Shape shape = shape_of_result(op, y, 2);
  const Ints pad = op.integers("pad", 2), sizes = last(op.integers("shape"), 2);
  const int64_t rows = y.rank() - 2;
  constexpr int64_t largest = 1 << 24;
  if (first(shape, rows) != first(y.shape(), rows) || product(last(y.shape(), 2)) == 0 || std::ranges::min(sizes) < 1 ||
      std::ranges::max(sizes) > largest)
    fail(code::bad_attribute, "images of shape {} cannot become {}", y.shape(), shape);

  const auto scale = static_cast<float>(op.real("min_scale"));
  for (const int64_t k : {0, 1}) {
    const double scaled = static_cast<double>(y.dim(rows + k).value() + (2 * pad[k])) * scale;
    // A scale such as 32/28 is stored rounded.
    constexpr double rounding = 1e-6;
    if (!(std::abs((scaled / static_cast<double>(sizes[k])) - 1) < rounding))
      refuse_chance(fmt::format("\"shape\" takes {} of {:g} padded and scaled pixels", sizes[k], scaled));
    y = sampled_along(op, y, rows + k, sizes[k], static_cast<float>(-pad[k]), 1 / scale);
  }
  return op.emit("Identity", {y});
}

}  // namespace

Rules augmentation() { return {rule("ImageAugmentation", image_augmentation), rule("RandomCrop", random_crop)}; }

}  // namespace nncv::nnp
