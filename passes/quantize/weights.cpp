#include "passes/quantize/weights.h"

#include <cmath>

#include "graph/ops/properties.h"

namespace nncv::quantizing {
namespace {

using Floats = std::vector<float>;

/// The axis along which an operand has the channels of its layer's result, if it is a weight of that layer.
std::optional<int64_t> channels_of(const Node& layer, int64_t input) {
  const AttributeReader attributes(layer.attributes);
  const Value& operand = layer.inputs[input];
  if (has_trait(layer, Trait::recurs) && (input == 1 || input == 2)) return 1;
  if (layer.op == "Conv" && input == 1) return 0;
  if (layer.op == "ConvTranspose" && input == 1) return 1;
  if (layer.op == "Gemm" && input == 1) return attributes.flag("transB") ? 0 : 1;
  if (layer.op == "MatMul" && input == 1 && operand.rank() == 2) return 1;

  // Short rows would hardly outweigh their scales.
  constexpr int64_t least_row = 16;
  const bool is_table = layer.op == "Gather" && input == 0 && attributes.integer("axis") == 0 && operand.rank() == 2;
  return is_table && operand.extents()[1] >= least_row && product(operand.extents()) > Value::small ? std::optional(0)
                                                                                                    : std::nullopt;
}

Ints inverted(const Ints& order) {
  return mapped(iota(0, std::ssize(order)),
                [&](int64_t axis) { return std::ranges::find(order, axis) - order.begin(); });
}

/// A weight as a row of numbers for each channel.
struct Channels {
  explicit Channels(const Weight& of)
      : weight(of),
        numbers(of.stored.known()->transposed(picked(of.order, of.summing_order)).values<float>()),
        count(of.extents()[of.channel_axis()]),
        depth(std::ssize(numbers) / count) {}

  [[nodiscard]] std::span<float> row(int64_t channel) { return std::span(numbers).subspan(channel * depth, depth); }

  /// Once the numbers have been made whole.
  [[nodiscard]] Value as(DType dtype) const {
    const Tensor rows = Tensor::of(dtype, picked(weight.extents(), weight.summing_order), numbers);
    return Value::weight(name("quantized"), rows.transposed(inverted(weight.summing_order)));
  }
  [[nodiscard]] std::string name(std::string_view role) const {
    return fmt::format("{}_{}", weight.stored.name().empty() ? "weight" : weight.stored.name(), role);
  }

  const Weight& weight;
  Floats numbers;
  int64_t count, depth;
};

float farthest_from_zero(std::span<const float> numbers) {
  return std::ranges::max(numbers, {}, [](float number) { return std::abs(number); });
}

float level_of(float number, float scale, float least, float most) {
  return std::clamp(std::rint(number / scale), least, most);
}

/// Rounds the other way those few numbers that are nearest a half, until the errors at these places cancel. Inputs are
/// alike from pixel to pixel, and mostly positive, so the sum of the errors counts for more than each does.
void balance(std::span<float> levels, std::span<const float> exact, Ints places) {
  const auto error = [&](int64_t k) { return levels[k] - exact[k]; };
  const float total = std::ranges::fold_left(places, 0.0F, [&](float sum, int64_t k) { return sum + error(k); });
  const float sign = std::copysign(1.0F, total);
  const auto flipped = places.begin() + std::lrint(std::abs(total));
  std::ranges::partial_sort(places, flipped, std::greater(), [&](int64_t k) { return std::pair(sign * error(k), k); });
  for (const int64_t k : std::span(places.begin(), flipped))
    levels[k] = std::max(std::min(levels[k] - sign, 127.0F), -127.0F);
}

/// Of a few scales that put the number farthest from 0 near the level -8, the one with the least squared error.
float scale_for_nibbles(std::span<const float> block) {
  const float farthest = farthest_from_zero(block);
  if (!std::isnormal(farthest / 9)) return 1;
  const auto error_with = [&](float scale) {
    return std::ranges::fold_left(block, 0.0, [&](double sum, float number) {
      const double error = number - (level_of(number, scale, -8, 7) * scale);
      return sum + (error * error);
    });
  };
  const Floats scales =
      mapped(Floats{-7, -7.4, -7.7, -8, -8.3, -8.6, -9}, [&](float level) { return farthest / level; });
  const Reals errors = mapped(scales, error_with);
  return scales[std::ranges::min_element(errors) - errors.begin()];
}

}  // namespace

std::optional<Weight> Weight::of(const Node& layer, int64_t input, const Uses& uses) {
  Value stored = layer.input(input);
  if (!stored || stored.dtype() != DType::float32 || !stored.type().is_fixed()) return std::nullopt;
  const auto axis = channels_of(layer, input);
  Ints order = iota(0, stored.rank());
  // A language model's last layer often has the table of its first.
  if (const Node* writer = uses.writer(stored); writer != nullptr && writer->op == "Transpose") {
    stored = writer->inputs[0];
    order = AttributeReader(writer->attributes).integers("perm");
  }
  if (!axis || !stored.is_weight() || stored.known()->count() == 0) return std::nullopt;
  if (!std::ranges::all_of(stored.known()->values<float>(), [](float number) { return std::isfinite(number); }))
    return std::nullopt;

  if (layer.op != "Conv")
    return Weight{stored, order, concat({*axis}, erased(iota(0, stored.rank()), *axis)),
                  layer.op == "MatMul" || layer.op == "Gemm"};
  const Ints extents = layer.inputs[1].extents();
  const bool is_depthwise = extents[1] == 1 && AttributeReader(layer.attributes).integer("group") == extents[0];
  return Weight{stored, order, concat(erased(iota(0, stored.rank()), 1), {1}), !is_depthwise};
}

Weight Weight::transposed() const {
  return {stored, picked(order, {1, 0}), picked(summing_order, {1, 0}), is_summed_in_pairs};
}

Value Rounded::dequantized(Emitter& op) const {
  return op.emit("DequantizeLinear", {integers, scales, zeros}, {{"axis", axis}, {"block_size", block}});
}

Rounded in_bytes(const Weight& weight, const Reals& least_scales) {
  Channels channels(weight);
  // Runtimes pad an odd run in different ways, so any two neighbours may then be a pair.
  const int64_t inputs = weight.extents()[weight.summing_order.back()], pair_step = inputs % 2 == 0 ? 2 : 1;
  Floats scales;
  for (int64_t channel = 0; channel < channels.count; ++channel) {
    const std::span<float> row = channels.row(channel);
    float reach = std::abs(farthest_from_zero(row));
    for (int64_t k = 0; weight.is_summed_in_pairs && k + 1 < channels.depth; k += pair_step)
      reach = std::max(reach, std::abs(row[k] + row[k + 1]));
    const float wanted = std::max<float>(reach / INT8_MAX, least_scales.empty() ? 0 : least_scales[channel]);
    const float scale = scales.emplace_back(std::isnormal(wanted) ? wanted : 1);
    const Floats exact = mapped(row, [&](float number) { return number / scale; });
    for (float& number : row) number = level_of(number, scale, -INT8_MAX, INT8_MAX);
    for (int64_t input = 0; inputs < channels.depth && input < inputs; ++input)
      balance(row, exact,
              mapped(iota(0, channels.depth / inputs), [&](int64_t tap) { return (tap * inputs) + input; }));
    balance(row, exact, iota(0, channels.depth));
  }
  return {channels.as(DType::int8),
          Value::weight(channels.name("scale"), Tensor::of(DType::float32, {channels.count}, scales)),
          Value::weight(channels.name("zero_point"), Tensor(DType::int8, {channels.count})), weight.channel_axis()};
}

Rounded in_nibbles(const Weight& weight) {
  constexpr int64_t block_size = 32;
  Channels columns(weight);
  Floats scales;
  for (int64_t column = 0; column < columns.count; ++column) {
    for (int64_t start = 0; start < columns.depth; start += block_size) {
      const auto block = columns.row(column).subspan(start, std::min(block_size, columns.depth - start));
      const float scale = scales.emplace_back(scale_for_nibbles(block));
      for (float& number : block) number = level_of(number, scale, -8, 7);
    }
  }
  const Tensor table = Tensor::of(DType::float32, {columns.count, std::ssize(scales) / columns.count}, scales);
  return {columns.as(DType::int4),
          Value::weight(columns.name("scale"), table.transposed(inverted(weight.summing_order))), Value(),
          weight.summing_order[1], block_size};
}

}  // namespace nncv::quantizing
