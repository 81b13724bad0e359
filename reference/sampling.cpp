#include "reference/sampling.h"

#include <cmath>
#include <ranges>

#include "graph/ops/window.h"
#include "reference/families.h"
#include "reference/resize.h"

namespace nncv::reference {
namespace {

// Far enough out to lie beyond any image, and near enough to be an integer.
int64_t to_index(double x) { return std::isnan(x) ? 0 : std::lround(std::clamp(x, -0x1p52, 0x1p52)); }

Blend linear_taps(double x) {
  const double below = std::floor(x);
  return {{to_index(below), to_index(below) + 1}, {1 - (x - below), x - below}};
}

/// Turns a blend for each axis into one of positions in the image. What lies outside counts as 0.
Blend over_image(const std::vector<Blend>& axes, const Ints& image) {
  Blend all{{0}, {1}};
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    Blend longer;
    for (const auto [outer, factor] : std::views::zip(all.indices, all.weights)) {
      for (const auto [index, weight] : std::views::zip(axes[axis].indices, axes[axis].weights)) {
        if (index < 0 || index >= image[axis]) continue;
        longer.indices.push_back((outer * image[axis]) + index);
        longer.weights.push_back(factor * weight);
      }
    }
    all = std::move(longer);
  }
  return all;
}

double blended(const Blend& blend, const Reals& images, int64_t start) {
  double sum = 0;
  for (size_t k = 0; k < blend.indices.size(); ++k) sum += blend.weights[k] * images[start + blend.indices[k]];
  return sum;
}

/// How GridSample reads along one axis.
struct GridRule {
  std::string mode, padding;
  bool aligns_corners;

  // In the grid's own precision: nearest neighbours hang on the last bit.
  template <class T>
  [[nodiscard]] double coordinate(T along, T size) const {
    return aligns_corners ? (along + 1) / 2 * (size - 1) : (((along + 1) * size) - 1) / 2;
  }

  [[nodiscard]] int64_t padded(int64_t index, int64_t size) const {
    if (padding == "zeros") return index;
    if (padding == "border" || size == 1) return std::clamp<int64_t>(index, 0, size - 1);
    const int64_t period = 2 * (aligns_corners ? size - 1 : size), phase = ((index % period) + period) % period;
    return phase < size ? phase : period - phase - (aligns_corners ? 0 : 1);
  }

  [[nodiscard]] Blend taps(double x, int64_t size) const {
    x = std::clamp(x, -0x1p50, 0x1p50);
    Blend blend = mode == "linear" ? linear_taps(x) : Blend{{to_index(std::nearbyint(x))}, {1}};
    if (mode == "cubic") {
      blend.indices = iota(to_index(std::floor(x)) - 1, to_index(std::floor(x)) + 3);
      blend.weights = mapped(blend.indices, [&](double index) { return cubic_weight(std::abs(index - x), -0.75); });
    }
    for (int64_t& index : blend.indices) index = padded(index, size);
    return blend;
  }
};

void grid_sample(Call& call) {
  const GridRule rule{call.text("mode"), call.text("padding_mode"), call.flag("align_corners")};
  const Ints extents = call.extents(), image = drop(call.input(0).extents(), 2);
  const int64_t channels = extents[1], places = product(drop(extents, 2)), rank = std::ssize(image);
  const Reals images = call.input(0).reals(), grid = call.input(1).reals();
  const bool is_double = call.input(1).dtype() == DType::float64;

  Reals y(product(extents));
  for (int64_t point = 0; point < extents[0] * places; ++point) {
    const auto taps_along = [&](int64_t axis) {
      const double along = grid[((point + 1) * rank) - 1 - axis];  // The last axis comes first.
      const int64_t size = image[axis];
      return rule.taps(is_double ? rule.coordinate<double>(along, size) : rule.coordinate<float>(along, size), size);
    };
    const Blend blend = over_image(mapped(iota(0, rank), taps_along), image);
    for (const int64_t plane : iota(point / places * channels, ((point / places) + 1) * channels))
      y[(plane * places) + (point % places)] = blended(blend, images, plane * product(image));
  }
  call.set_values(0, y);
}

// ONNX takes the greatest of the weighted corners, not of the points that they blend to.
double greatest_corner(const std::vector<Blend>& points, const Reals& images, int64_t start) {
  double most = points.empty() ? 0 : -HUGE_VAL;
  for (const Blend& point : points) {
    if (point.indices.empty()) most = greater_of(most, 0.0);
    for (const auto [index, weight] : std::views::zip(point.indices, point.weights))
      most = greater_of(most, weight * images[start + index]);
  }
  return most;
}

double mean_of(const std::vector<Blend>& points, const Reals& images, int64_t start) {
  double sum = 0;
  for (const Blend& point : points) sum += blended(point, images, start);
  return points.empty() ? 0 : sum / points.size();
}

void roi_align(Call& call) {
  const Tensor& x = call.input(0);
  const Ints image = drop(x.extents(), 2), samples = call.input(2).integers();
  const Reals images = x.reals(), corners = call.input(1).reals();
  const int64_t channels = x.extents()[1];
  const auto pool = call.text("mode") == "max" ? greatest_corner : mean_of;
  Reals y;
  for (size_t region = 0; region < samples.size(); ++region) {
    const double* box = &corners[4 * region];
    std::vector<std::vector<Blend>> bins;
    for (const auto& rows : bin_points(call.node(), box[1], box[3], 2)) {
      for (const auto& columns : bin_points(call.node(), box[0], box[2], 3)) {
        std::vector<Blend>& points = bins.emplace_back();
        for (const Blend& row : rows)
          for (const Blend& column : columns) points.push_back(over_image({row, column}, image));
      }
    }
    const int64_t first_plane = checked_sample(samples[region], x.extents()[0]) * channels;
    for (const int64_t plane : iota(first_plane, first_plane + channels))
      for (const auto& points : bins) y.push_back(pool(points, images, plane * product(image)));
  }
  call.set_values(0, y);
}

/// For each bin of a region along one axis, the indices that MaxRoiPool reads.
std::vector<Ints> bin_indices(const Call& call, float from, float to, int64_t axis) {
  const float scale = call.real("spatial_scale");
  const int64_t start = to_index(from * scale), bins = call.extents()[axis], size = call.input(0).extents()[axis];
  const float bin_size = static_cast<float>(std::max<int64_t>(to_index(to * scale) - start + 1, 1)) / bins;
  return mapped(iota(0, bins), [&](int64_t bin) {
    return iota(std::max<int64_t>(start + to_index(std::floor(bin * bin_size)), 0),
                std::min(start + to_index(std::ceil((bin + 1) * bin_size)), size));
  });
}

void max_roi_pool(Call& call) {
  const Tensor& x = call.input(0);
  const Reals images = x.reals(), regions = call.input(1).reals();
  const int64_t channels = x.extents()[1], height = x.extents()[2], width = x.extents()[3];
  Reals y;
  for (int64_t region = 0; region < call.extents()[0]; ++region) {
    const double* box = &regions[5 * region];
    const auto row_bins = bin_indices(call, box[2], box[4], 2), column_bins = bin_indices(call, box[1], box[3], 3);
    const int64_t first_plane = checked_sample(to_index(box[0]), x.extents()[0]) * channels;
    for (const auto& [plane, rows, columns] :
         std::views::cartesian_product(iota(first_plane, first_plane + channels), row_bins, column_bins)) {
      double most = rows.empty() || columns.empty() ? 0 : -HUGE_VAL;
      for (const int64_t row : rows)
        for (const int64_t column : columns)
          most = greater_of(most, images[(((plane * height) + row) * width) + column]);
      y.push_back(most);
    }
  }
  call.set_values(0, y);
}

/// What each tap of each channel meets at each place of a DeformConv's window, for every sample.
Reals deformed_columns(const Call& call) {
  const ops::Window window(call);
  const Ints image = drop(call.input(0).extents(), 2), sizes = drop(call.extents(), 2);
  const Ints tap_strides = strides_of(window.kernel), place_strides = strides_of(sizes);
  const int64_t taps = product(window.kernel), places = product(sizes), groups = call.integer("offset_group");
  const int64_t channels = call.input(0).extents()[1] / groups, points = call.extents()[0] * groups * taps * places;
  const Reals images = call.input(0).reals(), offsets = call.input(2).reals(), mask = call.reals_or(4, points, 1);

  Reals columns(points * channels);
  for (int64_t point = 0; point < points; ++point) {
    const int64_t place = point % places, tap = point / places % taps, group = point / places / taps;
    const auto taps_along = [&](int64_t axis) {
      const int64_t index = (place / place_strides[axis] % sizes[axis] * window.strides[axis]) - window.pads[axis] +
                            (tap / tap_strides[axis] % window.kernel[axis] * window.dilations[axis]);
      return linear_taps(index + offsets[(((point / places * window.rank()) + axis) * places) + place]);
    };
    const Blend blend = over_image(mapped(iota(0, window.rank()), taps_along), image);
    for (const int64_t plane : iota(group * channels, (group + 1) * channels))
      columns[(((plane * taps) + tap) * places) + place] = mask[point] * blended(blend, images, plane * product(image));
  }
  return columns;
}

void deform_convolve(Call& call) {
  const Ints extents = call.extents();
  const int64_t groups = call.integer("group"), filters = extents[1] / groups, places = product(drop(extents, 2));
  const int64_t depth = product(drop(call.input(1).extents(), 1));
  const Reals columns = deformed_columns(call), weights = call.input(1).reals(), bias = call.reals_or(3, extents[1], 0);
  Reals y = mapped(iota(0, product(extents)), [&](int64_t k) { return bias[k / places % extents[1]]; });
  for (int64_t block = 0; block < extents[0] * groups; ++block)
    multiply_add(weights.data() + (block % groups * filters * depth), columns.data() + (block * depth * places),
                 y.data() + (block * filters * places), filters, depth, places);
  call.set_values(0, y);
}

}  // namespace

int64_t checked_sample(int64_t index, int64_t count) {
  if (index < 0 || index >= count) fail(code::bad_value, "a region lies in image {} of {}", index, count);
  return index;
}

std::vector<std::vector<Blend>> bin_points(const Node& node, float from, float to, int64_t axis) {
  const AttributeReader attributes(node.attributes);
  const bool half_pixel = attributes.text("coordinate_transformation_mode") == "half_pixel";
  const float scale = attributes.real("spatial_scale"), shift = half_pixel ? 0.5F : 0;
  const float start = (from * scale) - shift, length = (to * scale) - shift - start;
  const int64_t bins = node.outputs[0].dim(axis).value(), ratio = attributes.integer("sampling_ratio");
  const double size = node.inputs[0].dim(axis).value();
  const float bin_size = (half_pixel ? length : std::max(length, 1.0F)) / bins;
  const int64_t count = ratio > 0 ? ratio : to_index(std::ceil(bin_size));
  return mapped(iota(0, bins), [&](int64_t bin) {
    return mapped(iota(0, count), [&](int64_t k) {
      const double x = start + ((bin + ((k + 0.5) / count)) * bin_size);
      if (std::isnan(x) || x < -1 || x > size) return Blend{};
      Blend blend = linear_taps(std::clamp(x, 0.0, size - 1));
      blend.indices[1] = std::min(blend.indices[1], to_index(size) - 1);
      return blend;
    });
  });
}

Kernels sampling() {
  return {
      {"GridSample", grid_sample},
      {"RoiAlign", roi_align},
      {"MaxRoiPool", max_roi_pool},
      {"DeformConv", deform_convolve},
  };
}

}  // namespace nncv::reference
