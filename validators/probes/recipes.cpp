#include "validators/probes/recipes.h"

#include <numbers>

#include "graph/base/limits.h"

namespace nncv {
namespace {

constexpr int64_t items_in_a_container = 3;

// The standard fixes the engine's stream, but not what its distributions make of it.
double fraction(std::mt19937_64& engine) { return static_cast<double>(engine() >> 40) * 0x1p-24; }

// The sum of four uniform numbers is near enough to a normal one.
double bell(std::mt19937_64& engine) {
  uint64_t bits = engine();
  double sum = -2;
  for (int k = 0; k < 4; ++k, bits >>= 16) sum += (static_cast<double>(bits & 0xffff) + 0.5) * 0x1p-16;
  return sum * std::numbers::sqrt3;
}

class Filler {
 public:
  Filler(const Value& input, const Domain& domain, const Recipe& recipe, Caution caution, std::mt19937_64& engine)
      : domain_(domain),
        recipe_(recipe),
        caution_(caution),
        engine_(engine),
        landmarks_(listed<double>(domain.landmarks)),
        dtype_(input.dtype()),
        is_whole_(takes_whole_numbers(input, domain)),
        is_mask_(!is_float(dtype_) && input.name().contains("mask")) {
    if (domain.is_bounded()) landmarks_.insert(landmarks_.end(), {domain.low, domain.high});
    if (domain.tests_for_nan && !is_whole_) landmarks_.push_back(NAN);
    if (landmarks_.empty()) landmarks_ = {-1, 0, 1};
    if (recipe.source == Recipe::Source::one_landmark) landmarks_ = {any_of(landmarks_)};
  }

  Tensor tensor(const Ints& extents) {
    if (dtype_ == DType::string) return texts(extents);
    Reals values(product(extents));
    if (is_whole_ && caution_ != Caution::none) {
      for (size_t k = 0; k < values.size(); ++k) values[k] = cautious(k, k + 1 == values.size());
    } else if (is_mask_ && !values.empty()) {
      pad_rows(values, extents.empty() ? 1 : extents.back());
    } else if (is_whole_ && domain_.is_bounded() && recipe_.source <= Recipe::Source::normal && recipe_.step == 0 &&
               recipe_.scale > 0) {
      sweep(values);
    } else {
      for (double& value : values) value = fitted(number());
    }
    return Tensor::of(dtype_, extents, values);
  }

  Tensor keys(DType dtype) const {
    if (dtype != DType::string) return Tensor::list(iota(0, items_in_a_container));
    const Texts words = concat(domain_.words, {"a", "b", "c"});
    const std::set<std::string> distinct(words.begin(), words.begin() + items_in_a_container);
    return Tensor::of(dtype, {std::ssize(distinct)}, listed<std::string>(distinct));
  }

 private:
  template <class T>
  const T& any_of(const std::vector<T>& items) {
    return items[engine_() % items.size()];
  }

  double number() {
    using enum Recipe::Source;
    if (recipe_.source == landmarks || recipe_.source == one_landmark) return near_landmark();
    // Pictures and quantized values fill their byte.
    if (is_integer(dtype_) && bits_of(dtype_) <= 8 && recipe_.is_ordinary())
      return std::floor(std::lerp(lowest_of(dtype_), highest_of(dtype_) + 1, fraction(engine_)));
    const double scale = recipe_.scale * (is_whole_ && recipe_.source == normal ? 3 : 1);
    const double value = recipe_.offset + (scale * (recipe_.source == uniform ? fraction(engine_) : bell(engine_)));
    return recipe_.step > 0 ? std::round(value / recipe_.step) * recipe_.step : value + 0.0;
  }

  // On it, close to either side of it, or on the way to another.
  double near_landmark() {
    const double landmark = any_of(landmarks_), other = any_of(landmarks_);
    if (!std::isfinite(landmark)) return landmark;
    if (std::abs(landmark) > 1e30) return bell(engine_);
    const uint64_t choice = engine_() % 4;
    if (choice == 0) return landmark;
    if (choice == 1 && std::abs(other) < 1e30) return std::lerp(landmark, other, fraction(engine_));
    if (is_whole_) return landmark + (2 * bell(engine_));
    const double size = landmark == 0 ? 1 : std::abs(landmark);
    return landmark + (size * bell(engine_) * std::pow(10, -4 * fraction(engine_)));
  }

  [[nodiscard]] double fitted(double value) const {
    if (dtype_ == DType::boolean) return value > (recipe_.source == Recipe::Source::uniform ? 0.5 : 0) ? 1 : 0;
    if (kind_of(dtype_) == Kind::complex || (!std::isfinite(value) && !is_whole_)) return value;
    if (kind_of(dtype_) == Kind::unsigned_integer) value = std::abs(value);
    if (domain_.is_bounded() && (value < domain_.low || value > domain_.high))
      value = domain_.low + std::fmod(std::abs(std::isfinite(value) ? value : 0), domain_.high - domain_.low + 1e-9);
    if (is_whole_) value = std::round(value);
    if (is_whole_ && domain_.is_bounded())
      value = std::max(std::min(value, std::floor(domain_.high)), std::ceil(domain_.low));
    constexpr double largest_whole = 0x1p62;
    return std::clamp(value, std::max(lowest_of(dtype_), -largest_whole), std::min(highest_of(dtype_), largest_whole));
  }

  double cautious(size_t position, bool is_last) {
    switch (caution_) {
      case Caution::small_positive: return 1 + static_cast<double>(engine_() % 3);
      case Caution::zero_or_one: return static_cast<double>(engine_() % 2);
      // As offsets and positions do.
      case Caution::counting: return fitted(static_cast<double>(position));
      case Caution::zeros: return 0;
      // Any tensor can be reshaped to this.
      case Caution::ones_then_rest: return is_last && kind_of(dtype_) != Kind::unsigned_integer ? -1 : 1;
      default: return 1;
    }
  }

  // As a tokenizer pads: the first row is full, and each of the others ends early.
  void pad_rows(Reals& values, int64_t length) {
    for (auto row = values.begin(); row != values.end(); row += length) {
      const bool is_full = recipe_.source == Recipe::Source::uniform || (row == values.begin() && engine_() % 2 == 0);
      std::fill_n(row, is_full ? length : 1 + static_cast<int64_t>(engine_() % length), 1);
    }
  }

  // Strides through a table so that no row comes twice before all have come.
  void sweep(Reals& values) {
    const double low = std::max(std::ceil(domain_.low), lowest_of(dtype_));
    const double high = std::min(std::floor(domain_.high), highest_of(dtype_));
    const auto rows = static_cast<uint64_t>(std::clamp(high - low + 1, 1.0, 0x1p53));
    auto stride = static_cast<uint64_t>(static_cast<double>(rows) * (0.3 + (0.4 * fraction(engine_))));
    while (std::gcd(stride, rows) != 1) ++stride;
    uint64_t row = engine_() % rows;
    for (double& value : values) value = low + static_cast<double>(std::exchange(row, (row + stride) % rows));
  }

  // Numbers are among the words, since a text may be cast.
  Tensor texts(const Ints& extents) {
    Texts words(product(extents));
    for (std::string& word : words) {
      const bool is_known = !domain_.words.empty() && (recipe_.source == Recipe::Source::uniform || engine_() % 4 != 0);
      word = is_known ? any_of(domain_.words) : fmt::to_string(engine_() % 20);
    }
    return Tensor::of(dtype_, extents, words);
  }

  const Domain& domain_;
  const Recipe& recipe_;
  Caution caution_;
  std::mt19937_64& engine_;
  Reals landmarks_;
  DType dtype_;
  bool is_whole_, is_mask_;
};

}  // namespace

Recipe any_recipe(std::mt19937_64& engine) {
  const auto power_of_ten = [&](double from, double to) { return std::pow(10, std::lerp(from, to, fraction(engine))); };
  const double sign = engine() % 2 == 0 ? 1 : -1;
  switch (engine() % 9) {
    case 0: return recipes::plain;
    case 1: return recipes::constants;
    case 2: return {recipes::constants.name, Recipe::Source::one_landmark};
    case 3: return {"values of one sign", Recipe::Source::uniform, sign * power_of_ten(-2, 3)};
    case 4: {
      const double offset = sign * power_of_ten(-1, 3);
      return {"values with an offset", Recipe::Source::normal, std::abs(offset) * power_of_ten(-2, 0), offset};
    }
    case 6: return recipes::halves;
    case 5: return {recipes::tiny.name, Recipe::Source::normal, power_of_ten(-6, 0)};
    default: return {recipes::wide.name, Recipe::Source::normal, power_of_ten(0, 3.5)};
  }
}

bool takes_whole_numbers(const Value& input, const Domain& domain) {
  return domain.is_whole || is_integer(input.dtype()) || input.dtype() == DType::boolean;
}

Datum made_up(const Value& input, const Bindings& sizes, const Domain& domain, const Recipe& recipe, Caution caution,
              std::mt19937_64& engine) {
  const Container container = input.type().container;
  if (input.dtype() == DType::undefined || (container == Container::tensor && !input.has_shape()))
    fail(code::needs_shape,
         "no random values can be made for \"{}\", which is {}; give it with -i, or its shape with --shape",
         input.name(), input.type());
  const Ints extents = mapped(input.type().shape.value_or(Shape{2}), [&](const Dim& dim) {
    return dim.depends_on_data() ? 2 : std::max<int64_t>(dim.substitute(sizes).value(), 0);
  });
  const int64_t bytes = product(concat(extents, {size_of(DType::float64) + size_of(input.dtype())}));
  if (bytes > limits::memory())
    limits::refuse_memory(fmt::format("making random values of shape {} for \"{}\"", extents, input.name()), bytes);

  Filler filler(input, domain, recipe, caution, engine);
  if (container == Container::tensor) return filler.tensor(extents);
  if (container == Container::sequence)
    return mapped(iota(0, items_in_a_container), [&](int64_t) { return filler.tensor(extents); });
  const Tensor keys = filler.keys(input.type().key);
  const Datum::Map map{keys, filler.tensor(keys.extents())};
  return container == Container::map ? Datum(map) : Datum(Datum::Maps{map});
}

}  // namespace nncv
