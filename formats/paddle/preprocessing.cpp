#include "formats/paddle/preprocessing.h"

#include "formats/io/words.h"
#include "graph/base/numbers.h"

namespace nncv::paddle {
namespace {

// Each argument is taken out of its step as it is understood, so those that remain are not.

std::optional<YAML::Node> take_argument(PreprocessingStep& step, const std::string& name) {
  const auto entry = step.arguments.extract(name);
  return entry ? std::optional(entry.mapped()) : std::nullopt;
}

/// One of these words, in any case. The first is the default.
std::string take_choice(PreprocessingStep& step, const std::string& name, const Texts& choices) {
  const auto argument = take_argument(step, name);
  std::string word = argument ? lower_case(argument->as<std::string>()) : choices[0];
  if (!std::ranges::contains(choices, word))
    fail(code::unsupported, "the step {} with {}: {} is not supported", step.name, name, word);
  return word;
}

Reals take_numbers(PreprocessingStep& step, const std::string& name) {
  const auto argument = take_argument(step, name);
  if (!argument) fail(code::unsupported, "the step {} has no {}", step.name, name);
  return argument->IsScalar() ? Reals{argument->as<double>()} : argument->as<Reals>();
}

/// Two sizes, or one for both.
Reals take_sides(PreprocessingStep& step, const std::string& name) {
  const Reals sides = take_numbers(step, name);
  return sides.size() == 1 ? concat(sides, sides) : sides;
}

// PaddleClas says the width first.
Reals take_height_and_width(PreprocessingStep& step) {
  Reals sides = take_sides(step, "size");
  std::ranges::reverse(sides);
  return sides;
}

// The toolkits hand this to Python's eval, and it is a number or a quotient such as 1./255.
double take_scale(PreprocessingStep& step) {
  const auto argument = take_argument(step, "scale");
  if (!argument) return take_choice(step, "is_scale", {"true", "false"}) == "true" ? 1 / byte_range.second : 1;
  const auto text = argument->as<std::string>();
  const size_t slash = text.find('/');
  const auto above = parse_number<double>(trimmed(text.substr(0, slash)));
  const auto below = slash == std::string::npos ? 1.0 : parse_number<double>(trimmed(text.substr(slash + 1)));
  if (!above || !below || !std::isnormal(*above / *below))
    fail(code::unsupported, "the step {} with scale: {} is not supported", step.name, text);
  return *above / *below;
}

void follow_decode(PreprocessingStep& step, PixelConvention& pixels) {
  take_choice(step, "channel_first", {"false", "true"});
  pixels.is_bgr = take_choice(step, "img_mode", {"rgb", "bgr"}) == "bgr";
  pixels.is_bgr |= take_choice(step, "to_rgb", {"true", "false"}) == "false";
}

void follow_resize_image(PreprocessingStep& step, PixelConvention& pixels) {
  using enum Resampling;
  pixels.size = step.arguments.contains("resize_short") ? first(take_numbers(step, "resize_short"), 1)
                                                        : take_height_and_width(step);
  const bool is_cubic =
      take_choice(step, "interpolation", {"linear", "bilinear", "cubic", "bicubic"}).contains("cubic");
  if (take_choice(step, "backend", {"cv2", "pil"}) == "pil")
    pixels.resampling = is_cubic ? bicubic : bilinear;
  else
    pixels.resampling = is_cubic ? opencv_cubic : opencv_linear;
}

// PaddleDetection's, which numbers the filters as OpenCV does.
void follow_resize(PreprocessingStep& step, PixelConvention& pixels) {
  step.arguments.try_emplace("keep_ratio", "true");
  take_choice(step, "keep_ratio", {"false"});
  pixels.size = take_sides(step, "target_size");
  const bool is_cubic = take_choice(step, "interp", {"1", "2"}) == "2";
  pixels.resampling = is_cubic ? Resampling::opencv_cubic : Resampling::opencv_linear;
}

void follow_crop(PreprocessingStep& step, PixelConvention& pixels) { pixels.crop = take_height_and_width(step); }

void follow_normalize(PreprocessingStep& step, PixelConvention& pixels) {
  take_choice(step, "order", {"", "hwc", "chw"});
  take_choice(step, "channel_num", {"3"});
  const double scale = take_scale(step);
  // Files round 1/255 to 0.00392157.
  constexpr double rounding = 1e-6;
  const bool ends_at_one = std::abs((scale * byte_range.second) - 1) < rounding;
  if (ends_at_one) pixels.range = {0, 1};
  if (take_choice(step, "norm_type", {"mean_std", "none"}) == "none") {
    for (const char* unused : {"mean", "std"}) step.arguments.erase(unused);
    step.arguments.insert({{"mean", YAML::Node(0)}, {"std", YAML::Node(1)}});
  }
  const auto in_range = [&](double number) { return ends_at_one ? number : number / scale; };
  pixels.mean = mapped(take_numbers(step, "mean"), in_range);
  pixels.deviation = mapped(take_numbers(step, "std"), in_range);
}

// The input's shape says where the channels go.
void follow_permute(PreprocessingStep& step, PixelConvention& /*pixels*/) {
  take_choice(step, "channel_first", {"true", "false"});
  take_choice(step, "to_bgr", {"false"});
}

/// In the order in which nncv takes them.
enum class ImageStage { any, decode, resize, crop, normalize };

struct StepRule {
  std::string_view name;
  ImageStage stage;
  void (*follow)(PreprocessingStep&, PixelConvention&);
};

constexpr auto step_rules = std::to_array<StepRule>({
    {"CropImage", ImageStage::crop, follow_crop},
    {"DecodeImage", ImageStage::decode, follow_decode},
    {"NormalizeImage", ImageStage::normalize, follow_normalize},
    {"Permute", ImageStage::any, follow_permute},
    {"Resize", ImageStage::resize, follow_resize},
    {"ResizeImage", ImageStage::resize, follow_resize_image},
    {"ToCHWImage", ImageStage::any, follow_permute},
});

// PaddleOCR also lists what it does with the labels in training.
bool leaves_image_alone(const PreprocessingStep& step) {
  return step.name == "KeepKeys" || step.name.ends_with("LabelEncode");
}

}  // namespace

PixelConvention convention_after(std::vector<PreprocessingStep> steps) {
  std::erase_if(steps, leaves_image_alone);
  PixelConvention pixels{.range = byte_range};
  ImageStage reached = ImageStage::any;
  for (PreprocessingStep& step : steps) {
    const auto* rule = std::ranges::find(step_rules, step.name, &StepRule::name);
    if (rule == step_rules.end()) fail(code::unsupported, "the step {} is not supported", step.name);
    if (rule->stage != ImageStage::any && rule->stage <= std::exchange(reached, rule->stage))
      fail(code::unsupported, "the step {} is out of the order of decoding, resizing, cropping and normalizing",
           step.name);
    std::erase_if(step.arguments, [](const auto& argument) { return argument.second.IsNull(); });
    rule->follow(step, pixels);
    if (!step.arguments.empty())
      fail(code::unsupported, "the step {} with {} is not supported", step.name, step.arguments.begin()->first);
  }
  return pixels;
}

}  // namespace nncv::paddle
