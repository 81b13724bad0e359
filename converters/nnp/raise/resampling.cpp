// Resize becomes the oldest of nnabla's functions that can say it, since the embedded runtimes lack the newer ones.
#include "converters/nnp/raise/raiser.h"
#include "reference/resize.h"

namespace nncv::nnp::rules {
namespace {

/// The trailing axes of a Resize, from the first that changes.
struct Resized {
  Ints from, to;
  /// Whether coordinates are scaled by the ratio of the sizes. A given scale may differ from that.
  bool scales_by_sizes = true;

  explicit Resized(Raiser& op) {
    const Shape x = op.operand(0).shape(), y = op.result_shape();
    const Reals scales = op.has_input(2) ? op.known(2).reals() : Reals{};
    for (size_t axis = 0; axis < x.size(); ++axis) {
      if (from.empty() && x[axis] == y[axis] && (scales.empty() || scales[axis] == 1)) continue;
      from.push_back(x[axis].value());
      to.push_back(y[axis].value());
      scales_by_sizes &=
          scales.empty() || scales[axis] * static_cast<double>(from.back()) == static_cast<double>(to.back());
    }
  }
};

// With whole factors, these all repeat each element.
bool nearest_repeats(const std::string& mapping, const std::string& rounding) {
  if (rounding == "floor") return mapping == "asymmetric" || mapping == "tf_half_pixel_for_nn";
  return rounding != "ceil" && (mapping == "half_pixel" || mapping == "pytorch_half_pixel");
}

Value onnx_resize(Raiser& op) {
  const Attribute extent =
      op.has_input(2) ? Attribute("scales", op.known(2).reals()) : Attribute("sizes", op.known(3).integers());
  return op.call("ONNXResize", {op.operand(0)},
                 {extent, op.at("mode"), op.at("coordinate_transformation_mode"), op.at("cubic_coeff_a"),
                  op.at("exclude_outside"), op.at("nearest_mode")});
}

Value resize(Raiser& op) {
  const std::string mode = op.text("mode"), mapping = op.text("coordinate_transformation_mode");
  require(!op.has("axes") && op.text("keep_aspect_ratio_policy") == "stretch", "a Resize of listed axes");
  require(mode == "nearest" || !op.gives_integers(), "a Resize that blends integers");
  require(!op.flag("antialias"), "a Resize with antialiasing");
  require(mapping != "tf_crop_and_resize" && mapping != "half_pixel_symmetric", "a Resize by " + mapping);
  require(reference::indices_at_ties(op.node(), reference::usual_tie_width).empty(),
          "a Resize that rounds near-halves");
  const Resized sizes(op);
  if (sizes.from.empty()) return op.operand(0);
  require(sizes.from.size() <= 3, "a Resize of other than the last 3 axes");
  if (!sizes.scales_by_sizes) return onnx_resize(op);

  const Ints axes = iota(0, std::ssize(sizes.from));
  const bool is_whole = std::ranges::all_of(axes, [&](int64_t k) { return sizes.to[k] % sizes.from[k] == 0; });
  if (mode == "nearest" && is_whole && nearest_repeats(mapping, op.text("nearest_mode")))
    return op.call("Unpooling", {op.operand(0)},
                   {shape_argument("kernel", mapped(axes, [&](int64_t k) { return sizes.to[k] / sizes.from[k]; }))});

  // Interpolate takes a lone output element from the start, as PyTorch does.
  const bool centres_lone_element = mapping == "half_pixel" && std::ranges::contains(sizes.to, 1);
  if (mode != "linear" || centres_lone_element || mapping == "tf_half_pixel_for_nn") return onnx_resize(op);
  return op.call("Interpolate", {op.operand(0)},
                 {{"output_size", sizes.to},
                  {"mode", mode},
                  flag_argument("align_corners", mapping == "align_corners"),
                  flag_argument("half_pixel", mapping.ends_with("half_pixel"))});
}

Value grid_sample(Raiser& op) {
  const int64_t rank = op.operand(0).rank();
  require(op.text("mode") == "linear" && (rank == 4 || rank == 5), "a GridSample that is not linear over 2 or 3 axes");
  static const std::map<std::string, std::string> paddings = {
      {"zeros", "zero"}, {"border", "repeat"}, {"reflection", "reflect"}};
  return op.call("WarpByGrid", {op.operand(0), op.operand(1)},
                 {op.at("mode"),
                  {"padding_mode", paddings.at(op.text("padding_mode"))},
                  flag_argument("align_corners", op.flag("align_corners"))});
}

}  // namespace

RaiserRules resampling() { return {{"GridSample", grid_sample}, {"Resize", resize}}; }

}  // namespace nncv::nnp::rules
