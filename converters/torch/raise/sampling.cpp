// Resizing, and what detectors do with boxes.
#include "converters/torch/raise/scribe.h"

namespace nncv::torch {
namespace {

Code in_quotes(std::string_view word) { return fmt::format("\"{}\"", word); }

/// By how much each axis grows, if that is by whole factors.
std::optional<Ints> whole_factors(const Call& op) {
  Ints factors;
  for (const auto [from, to] : std::views::zip(op.input(0).shape(), op.output().shape())) {
    const auto factor = exact_div(to, from);
    if (!factor || !factor->is_constant() || factor->value() < 1) return std::nullopt;
    factors.push_back(factor->value());
  }
  const Value scales = op.input(2);
  const bool follows_sizes =
      op.input(3) || (scales.known() != nullptr && scales.known()->reals() == listed<double>(factors));
  return follows_sizes ? std::optional(factors) : std::nullopt;
}

Code resize_mode(const Call& op, int64_t axes, bool is_repetition) {
  const std::string mode = op.text("mode"), places = op.text("coordinate_transformation_mode"),
                    rounding = op.text("nearest_mode");
  const bool is_centred = places == "half_pixel" || places == "pytorch_half_pixel";
  if (mode == "nearest") {
    // With other factors, PyTorch's floats may fall on the other side of a tie.
    require(
        is_repetition && (places == "asymmetric" ? rounding == "floor" : is_centred && rounding.starts_with("round")),
        "this choice of the nearest");
    return "";
  }
  const bool may_shrink_to_one =
      std::ranges::any_of(drop(op.output().shape(), 2), [](const Dim& size) { return size == 1; });
  require((is_centred && (places == "half_pixel" || !may_shrink_to_one)) || places == "align_corners",
          "these places of the samples");
  require(mode == "linear" || (axes == 2 && op.real("cubic_coeff_a") == -0.75 && !op.flag("exclude_outside")),
          "this cubic");
  return joined({keyword("mode", in_quotes(mode == "cubic" ? "bicubic"
                                                           : std::array{"linear", "bilinear", "trilinear"}[axes - 1])),
                 is_centred ? "" : "align_corners=True"});
}

void resize(const Call& op) {
  const int64_t axes = op.input(0).rank() - 2;
  require(axes >= 1 && axes <= 3 && is_float(op.output().dtype()) && !op.has("axes") && !op.flag("antialias") &&
              op.text("keep_aspect_ratio_policy") == "stretch" &&
              first(op.input(0).shape(), 2) == first(op.output().shape(), 2),
          "a Resize that is not one of plain images");
  const auto factors = whole_factors(op);
  const Code mode = resize_mode(op, axes, factors.has_value());
  if (factors)
    return op.give(call("F.interpolate", {op.x(), keyword("scale_factor", window_sizes(drop(*factors, 2))), mode}));
  if (op.input(3)) return op.give(call("F.interpolate", {op.x(), tuple(drop(op.numbers(3), 2)), mode}));
  const Codes scales =
      mapped(drop(op.known(2).reals(), 2), [](double scale) { return literal(scale, DType::float64); });
  require(std::ranges::equal(drop(op.output().shape(), 2), drop(op.input(0).shape(), 2),
                             [](const Dim& a, const Dim& b) { return a != b; }),
          "a Resize that keeps an axis");
  op.give(call("F.interpolate", {op.x(), keyword("scale_factor", tuple(scales)), mode}));
}

void sample_grid(const Call& op) {
  static const std::map<std::string, std::string> modes = {
      {"linear", "bilinear"}, {"nearest", "nearest"}, {"cubic", "bicubic"}};
  const int64_t rank = op.input(0).rank();
  require((rank == 4 || (rank == 5 && op.text("mode") != "cubic")) && op.input(0).dtype() == op.input(1).dtype(),
          "a GridSample of this rank or type");
  op.give(call(
      "F.grid_sample",
      {op.x(), op.x(1), keyword("mode", in_quotes(modes.at(op.text("mode"))), R"("bilinear")"),
       keyword("padding_mode", in_quotes(op.one_of("padding_mode", {"zeros", "border", "reflection"})), R"("zeros")"),
       keyword("align_corners", truth(op.flag("align_corners")))}));
}

void align_regions(const Call& op) {
  require(op.text("mode") == "avg", "a RoiAlign that takes maxima");
  const Code regions = op.temporary(
      fill("torch.cat([{}[:, None].to({}), {}], dim=1)", {op.x(2), torch_type(op.output().dtype()), op.x(1)}),
      "regions");
  op.give(call("torchvision.ops.roi_align",
               {op.x(), regions, window_sizes({op.integer("output_height"), op.integer("output_width")}),
                literal(op.real("spatial_scale")), fmt::to_string(op.integer("sampling_ratio")),
                keyword("aligned", truth(op.text("coordinate_transformation_mode") == "half_pixel"), "False")}));
}

void suppress(const Call& op) {
  const auto setting = [&](int64_t k, const Code& absent) { return op.input(k) ? op.number(k) : absent; };
  op.give(call("suppress_overlaps", {op.x(), op.x(1), setting(2, "0"), setting(3, "0"), setting(4, "-torch.inf"),
                                     op.flag("center_point_box") ? "centred=True" : ""}));
}

}  // namespace

CallRules sampling() {
  return {
      {"GridSample", sample_grid},
      {"MaxRoiPool",
       [](const Call& op) {
         op.give(call("torchvision.ops.roi_pool",
                      {op.x(), op.x(1), window_sizes(op.integers("pooled_shape")), literal(op.real("spatial_scale"))}));
       }},
      {"NonMaxSuppression", suppress},
      {"Resize", resize},
      {"RoiAlign", align_regions},
  };
}

}  // namespace nncv::torch
