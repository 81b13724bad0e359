#include "formats/images/pixel_convention.h"

#include "formats/io/words.h"

namespace nncv {
namespace {

/// An entry of metadata, and what it says.
struct Statement {
  std::string key, value;
  PixelConvention meaning = {};
};

const std::vector<Statement> statements = {
    {"Image.BitmapPixelFormat", "Bgr8", {.is_bgr = true}},
    {"Image.BitmapPixelFormat", "Bgra8", {.is_bgr = true}},
    {"Image.BitmapPixelFormat", "Gray8"},
    {"Image.BitmapPixelFormat", "Rgb8"},
    {"Image.BitmapPixelFormat", "Rgba8"},
    {"Image.ColorSpaceGamma", "Linear", {.is_linear = true}},
    {"Image.ColorSpaceGamma", "SRGB"},
    {"Image.NominalPixelRange", "NominalRange_0_255", {byte_range}},
    {"Image.NominalPixelRange", "NominalRange_16_235", {{{16, 235}}}},
    {"Image.NominalPixelRange", "Normalized_0_1", {{{0, 1}}}},
    {"Image.NominalPixelRange", "Normalized_1_1", {{{-1, 1}}}},
    {no_image_normalization, "true", {byte_range}},
};

// ONNX says that case does not matter.
bool is_stated(const Statement& statement, const std::string& key, const std::string& value) {
  return lower_case(statement.key) == lower_case(key) && lower_case(statement.value) == lower_case(value);
}

}  // namespace

PixelConvention stored_pixels(const Metadata& metadata) {
  PixelConvention pixels;
  for (const auto& [key, value] : metadata) {
    for (const Statement& statement : statements) {
      if (!is_stated(statement, key, value)) continue;
      if (statement.meaning.range) pixels.range = statement.meaning.range;
      pixels.is_bgr |= statement.meaning.is_bgr;
      pixels.is_linear |= statement.meaning.is_linear;
    }
  }
  return pixels;
}

Metadata as_onnx_metadata(const PixelConvention& pixels) {
  Metadata metadata;
  for (const PixelConvention& part :
       {PixelConvention{pixels.range}, {.is_bgr = pixels.is_bgr}, {.is_linear = pixels.is_linear}}) {
    const auto statement = std::ranges::find(statements, part, &Statement::meaning);
    if (part != PixelConvention{}) metadata.emplace_back(statement->key, statement->value);
  }
  return metadata;
}

void expect_known_pixels(const Metadata& metadata) {
  for (const auto& [key, value] : metadata) {
    const auto has_key = [&](const Statement& statement) { return is_stated(statement, key, statement.value); };
    const auto is_it = [&](const Statement& statement) { return is_stated(statement, key, value); };
    if (std::ranges::any_of(statements, has_key) && std::ranges::none_of(statements, is_it))
      fail(code::unsupported,
           "the model's {} is \"{}\", which nncv does not know; give --pixel-range, and --rgb or --bgr", key, value);
  }
}

}  // namespace nncv
