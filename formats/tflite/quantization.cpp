#include "formats/tflite/tflite.h"

namespace nncv::tflite {
namespace {

std::string key_for(Quantization::Side side, int64_t k, std::string_view part) {
  return fmt::format("{}{}_{}", side == Quantization::Side::input ? "input" : "output", k, part);
}

}  // namespace

std::optional<Quantization> Quantization::of(const AttributeReader& attributes, Side side, int64_t k) {
  const auto key = std::bind_front(key_for, side, k);
  if (attributes.has(key("scale")))
    return Quantization{{attributes.real(key("scale"))}, {attributes.integer(key("zero"), 0)}};
  if (!attributes.has(key("scales"))) return std::nullopt;
  const Reals scales = attributes.tensor(key("scales")).reals();
  return Quantization{
      scales, attributes.has(key("zeros")) ? attributes.tensor(key("zeros")).integers() : Ints(scales.size(), 0),
      attributes.integer(key("axis"))};
}

Attributes Quantization::as_attributes(Side side, int64_t k) const {
  const auto key = std::bind_front(key_for, side, k);
  Attributes attributes = {{key("scale"), scales[0]}, {key("zero"), zeros[0]}};
  if (scales.size() > 1)
    attributes = {{key("scales"), Tensor::of(DType::float32, {std::ssize(scales)}, scales)},
                  {key("axis"), axis},
                  {key("zeros"), Tensor::list(zeros)}};
  if (all_equal(zeros, 0)) attributes.pop_back();
  return attributes;
}

}  // namespace nncv::tflite
