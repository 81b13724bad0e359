#include "formats/images/pixel_convention.h"

#include "formats/io/words.h"
#include "graph/base/numbers.h"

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
    {"Image.Resampling", "OpenCV_Cubic", {.resampling = Resampling::opencv_cubic}},
    {"Image.Resampling", "OpenCV_Linear", {.resampling = Resampling::opencv_linear}},
    {"Image.Resampling", "Pillow_Bicubic", {.resampling = Resampling::bicubic}},
    {"Image.Resampling", "Pillow_Bilinear", {.resampling = Resampling::bilinear}},
    {no_image_normalization, "true", {byte_range}},
};

bool is_side(double number) {
  constexpr double longest = 1 << 16;
  return number >= 1 && number <= longest && number == std::floor(number);
}

/// An entry of metadata that lists numbers.
struct NumberList {
  std::string_view key;
  Reals PixelConvention::* numbers;
  size_t fewest, most;
  bool (*allows)(double);

  /// None if the text is no such list.
  [[nodiscard]] Reals parse(const std::string& text) const {
    const Reals list =
        mapped(comma_separated(text), [](const std::string& part) { return parse_number<double>(part).value_or(NAN); });
    return list.size() >= fewest && list.size() <= most && std::ranges::all_of(list, allows) ? list : Reals();
  }
};

constexpr auto number_lists = std::to_array<NumberList>({
    {"Image.Size", &PixelConvention::size, 1, 2, is_side},
    {"Image.Crop", &PixelConvention::crop, 2, 2, is_side},
    {"Image.Mean", &PixelConvention::mean, 1, 4, [](double number) { return std::isfinite(number); }},
    {"Image.Deviation", &PixelConvention::deviation, 1, 4, [](double number) { return std::isnormal(number); }},
});

constexpr const char* unknown_step_key = "Image.UnknownStep";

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
      if (statement.meaning.resampling) pixels.resampling = statement.meaning.resampling;
    }
    for (const NumberList& list : number_lists)
      if (key == list.key) pixels.*list.numbers = list.parse(value);
    if (key == unknown_step_key) pixels.unknown_step = value;
  }
  return pixels;
}

Metadata as_onnx_metadata(const PixelConvention& pixels) {
  Metadata metadata;
  for (const PixelConvention& part : {PixelConvention{pixels.range},
                                      {.is_bgr = pixels.is_bgr},
                                      {.is_linear = pixels.is_linear},
                                      {.resampling = pixels.resampling}}) {
    const auto statement = std::ranges::find(statements, part, &Statement::meaning);
    if (part != PixelConvention{}) metadata.emplace_back(statement->key, statement->value);
  }
  for (const NumberList& list : number_lists)
    if (const Reals& numbers = pixels.*list.numbers; !numbers.empty())
      metadata.emplace_back(list.key, fmt::to_string(fmt::join(numbers, ",")));
  if (!pixels.unknown_step.empty()) metadata.emplace_back(unknown_step_key, pixels.unknown_step);
  return metadata;
}

void expect_known_pixels(const Metadata& metadata) {
  for (const auto& [key, value] : metadata) {
    const auto has_key = [&](const Statement& statement) { return is_stated(statement, key, statement.value); };
    const auto is_it = [&](const Statement& statement) { return is_stated(statement, key, value); };
    const auto is_faulty = [&](const NumberList& list) { return key == list.key && list.parse(value).empty(); };
    if (key == unknown_step_key)
      fail(code::unsupported,
           "nncv cannot prepare an image as the model asks ({}); to say how yourself, give --pixel-range, and --rgb "
           "or --bgr, with any --mean, --std and --shape",
           value);
    if ((std::ranges::any_of(statements, has_key) && std::ranges::none_of(statements, is_it)) ||
        std::ranges::any_of(number_lists, is_faulty))
      fail(code::unsupported,
           "the model's {} is \"{}\", which nncv does not know; give --pixel-range, and --rgb or --bgr", key, value);
  }
}

}  // namespace nncv
