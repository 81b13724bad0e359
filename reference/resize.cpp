#include "reference/resize.h"

#include <cmath>

namespace nncv::reference {
namespace {

// Floats, as runtimes compute them: nearest neighbours hang on the last bit.
struct Axis {
  float from, to, scale;
  float region_start = 0, region_end = 1;
};

Axis describe(const Node& node, const Data& inputs, int64_t axis) {
  const AttributeReader attributes(node.attributes);
  const Shape& from = node.inputs[0].shape();
  const auto size = static_cast<float>(from[axis].value());
  const auto target = static_cast<float>(node.outputs[0].dim(axis).value());
  Axis described{size, target, target / size};

  const Ints axes = attributes.integers("axes", iota(0, std::ssize(from)));
  const size_t k = std::ranges::find(axes, axis) - axes.begin();
  if (k == axes.size()) return described;
  if (inputs[2]) {
    described.scale = inputs[2].tensor().values<float>()[k];
  } else if (const std::string policy = attributes.text("keep_aspect_ratio_policy"); policy != "stretch") {
    std::vector<float> scales = inputs[3].tensor().values<float>();
    for (size_t at = 0; at < axes.size(); ++at) scales[at] /= static_cast<float>(from[axes[at]].value());
    described.scale = policy == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales);
  }
  if (attributes.text("coordinate_transformation_mode") == "tf_crop_and_resize" && inputs[1]) {
    const std::vector<float> region = inputs[1].tensor().values<float>();
    std::tie(described.region_start, described.region_end) = std::pair(region[k], region[k + axes.size()]);
  }
  return described;
}

float source_coordinate(const std::string& mapping, const Axis& axis, float x, bool is_scaled) {
  const float exact_length = is_scaled ? axis.from * axis.scale : axis.to;
  const float centred = ((x + 0.5F) / axis.scale) - 0.5F;
  if (mapping == "asymmetric") return x / axis.scale;
  if (mapping == "half_pixel") return centred;
  if (mapping == "pytorch_half_pixel") return axis.to > 1 ? centred : 0;
  if (mapping == "tf_half_pixel_for_nn") return (x + 0.5F) / axis.scale;
  if (mapping == "half_pixel_symmetric") return centred + (axis.from / 2 * (1 - (axis.to / exact_length)));
  if (mapping == "align_corners") return axis.to > 1 ? x * (axis.from - 1) / (axis.to - 1) : 0;
  const float along = axis.to > 1 ? x / (axis.to - 1) : 0.5F;
  return std::lerp(axis.region_start, axis.region_end, along) * (axis.from - 1);
}

double rounded(const std::string& mode, double x, double tie_width) {
  if (mode == "floor") return std::floor(x);
  if (mode == "ceil") return std::ceil(x);
  return mode == "round_prefer_floor" ? std::ceil(x - 0.5 - tie_width) : std::floor(x + 0.5 + tie_width);
}

Blend interpolated(const AttributeReader& attributes, const Axis& axis, double x) {
  const bool cubic = attributes.text("mode") == "cubic", skips_outside = attributes.flag("exclude_outside");
  const double widening = attributes.flag("antialias") ? std::max(1.0 / axis.scale, 1.0) : 1,
               reach = (cubic ? 2 : 1) * widening;
  const int64_t last = std::lround(axis.from) - 1;
  Blend blend;
  double total = 0;
  for (int64_t index = std::lround(std::floor(x - reach)) + 1; static_cast<double>(index) < x + reach; ++index) {
    const double distance = std::abs(static_cast<double>(index) - x) / widening;
    const double weight = cubic ? cubic_weight(distance, attributes.real("cubic_coeff_a")) : 1 - distance;
    if (weight == 0 || (skips_outside && (index < 0 || index > last))) continue;
    blend.indices.push_back(std::clamp<int64_t>(index, 0, last));
    blend.weights.push_back(weight);
    total += weight;
  }
  for (double& weight : blend.weights) weight /= total;
  return blend;
}

}  // namespace

double cubic_weight(double distance, double a) {
  if (distance <= 1) return ((((a + 2) * distance) - (a + 3)) * distance * distance) + 1;
  return a * (((((distance - 5) * distance) + 8) * distance) - 4);
}

std::vector<Blend> resize_blends(const Node& node, const Data& inputs, int64_t axis, double tie_width) {
  const AttributeReader attributes(node.attributes);
  const Axis described = describe(node, inputs, axis);
  const std::string mapping = attributes.text("coordinate_transformation_mode");
  const bool crops = mapping == "tf_crop_and_resize";
  return mapped(iota(0, std::lround(described.to)), [&](int64_t index) -> Blend {
    if (described.scale == 1 && described.region_start == 0 && described.region_end == 1) return {{index}, {1}};
    const double x = source_coordinate(mapping, described, static_cast<float>(index), static_cast<bool>(inputs[2]));
    if (crops && (std::isnan(x) || x < 0 || x > described.from - 1)) return {};
    if (attributes.text("mode") != "nearest") return interpolated(attributes, described, x);
    const double nearest = rounded(attributes.text("nearest_mode"), x, tie_width);
    return {{std::lround(std::clamp<double>(nearest, 0, described.from - 1))}, {1}};
  });
}

std::map<int64_t, Ints> indices_at_ties(const Node& node, double tie_width) {
  const AttributeReader attributes(node.attributes);
  const Value x = node.inputs[0], scales = node.input(2), y = node.outputs[0];
  if (attributes.text("mode") != "nearest" || attributes.text("keep_aspect_ratio_policy") != "stretch" ||
      attributes.text("coordinate_transformation_mode") == "tf_crop_and_resize")
    return {};
  if (!x.has_shape() || !y.has_shape() || (scales && scales.known() == nullptr)) return {};

  const Data operands = {{}, {}, scales ? Datum(*scales.known()) : Datum(), {}};
  std::map<int64_t, Ints> by_axis;
  bool has_ties = false;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (!x.dim(axis).is_constant() && x.dim(axis) == y.dim(axis)) continue;
    if (!x.dim(axis).is_constant() || !y.dim(axis).is_constant() || x.dim(axis) == 0) return {};
    const auto indices = [&](double width) {
      return mapped(resize_blends(node, operands, axis, width), [](const Blend& blend) { return blend.indices[0]; });
    };
    has_ties = has_ties || indices(0) != indices(usual_tie_width);
    if (Ints taken = indices(tie_width); taken != iota(0, x.dim(axis).value())) by_axis[axis] = std::move(taken);
  }
  return has_ties ? by_axis : std::map<int64_t, Ints>{};
}

}  // namespace nncv::reference
