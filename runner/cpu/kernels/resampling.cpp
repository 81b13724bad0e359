#include <ranges>

#include "reference/sampling.h"
#include "runner/cpu/compiler.h"
#include "runner/cpu/kernels/lanes.h"
#include "runner/cpu/runtime/threads.h"
#include "runner/cpu/vector/blend.h"
#include "runner/cpu/vector/product.h"

namespace nncv::cpu {
namespace {

using reference::Blend;

using Terms = std::vector<vector::Weighted>;

Terms terms_of(const Blend& blend, int64_t stride) {
  return mapped(iota(0, std::ssize(blend.indices)), [&](int64_t k) {
    return vector::Weighted{blend.indices[k] * stride, static_cast<float>(blend.weights[k])};
  });
}

// Both views are dense in one order, so whatever lies inside the axis is one row.
void add_row_blends(Compiler& compiler, const View& x, const View& y, int64_t axis, const std::vector<Blend>& blends) {
  const Lanes lanes = Lanes::along(x, axis);
  const auto terms = mapped(blends, [&](const Blend& blend) { return terms_of(blend, lanes.inner); });
  compiler.add_step("blend", {x, y}, [=] {
    const int64_t length = std::ssize(terms);
    parallel_for(lanes.outer * length, lanes.inner, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row)
        vector::blend_rows(x.data() + lanes.start(row / length, 0), terms[row % length], lanes.inner,
                           y.data() + (row * lanes.inner));
    });
  });
}

/// The same where those rows are too short for vectors.
void add_element_blends(Compiler& compiler, const View& x, const View& y, int64_t axis,
                        const std::vector<Blend>& blends) {
  const Lanes lanes = Lanes::along(x, axis);
  const int64_t count = std::ssize(blends) * lanes.inner;
  const int64_t terms = std::ranges::max(mapped(blends, [](const Blend& blend) { return std::ssize(blend.indices); }));
  std::vector<int32_t> offsets((terms * count) + vector::lane_count(), -1);
  std::vector<float> weights(offsets.size());
  for (int64_t k = 0; k < count; ++k) {
    for (int64_t at = k; const auto [offset, weight] : terms_of(blends[k / lanes.inner], lanes.inner)) {
      offsets[at] = static_cast<int32_t>(offset + (k % lanes.inner));
      weights[std::exchange(at, at + count)] = weight;
    }
  }
  compiler.add_step("blend", {x, y}, [=] {
    parallel_for(lanes.outer, terms * count, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row)
        vector::blend_elements(x.data() + lanes.start(row, 0), offsets.data(), weights.data(), terms, count,
                               y.data() + (row * count));
    });
  });
}

bool resize(Compiler& compiler, const Node& node) {
  const bool crops = AttributeReader(node.attributes).text("coordinate_transformation_mode") == "tf_crop_and_resize";
  if (crops || !std::ranges::all_of(drop(node.reads(), 1), &Value::is_weight)) return false;
  const Data operands = mapped(
      node.inputs, [](const Value& input) { return input.known() != nullptr ? Datum(*input.known()) : Datum(); });
  const Ints order = compiler.view(node.inputs[0]).order();
  View x = compiler.dense(node.inputs[0], order);

  // The innermost axis goes first, while the tensor is still small, because its rows are the shortest.
  for (const int64_t axis : order | std::views::reverse) {
    const std::vector<Blend> blends = reference::resize_blends(node, operands, axis);
    const auto stays = [](const Blend& blend, int64_t index) { return blend.indices == Ints{index}; };
    if (std::ranges::equal(blends, iota(0, x.extents[axis]), stays)) continue;
    const View y = compiler.program().allocate(DType::float32, replaced(x.extents, axis, std::ssize(blends)), order);
    constexpr int64_t short_row = 4;
    const bool is_narrow = y.strides[axis] <= short_row && x.count() <= INT32_MAX;
    (is_narrow ? add_element_blends : add_row_blends)(compiler, x, y, axis, blends);
    x = y;
  }
  compiler.bind(node.outputs[0], x);
  return true;
}

bool sample_grid(Compiler& compiler, const Node& node) {
  static const std::map<std::string, vector::Outside> outsides = {{"zeros", vector::Outside::zeros},
                                                                  {"border", vector::Outside::border},
                                                                  {"reflection", vector::Outside::reflection}};
  const AttributeReader attributes(node.attributes);
  const Ints extents = node.inputs[0].extents();
  if (extents.size() != 4 || attributes.text("mode") == "cubic" || node.inputs[1].dtype() != DType::float32)
    return false;
  // Pixels are counted in floats, and found by 32-bit offsets.
  if (std::max(extents[2], extents[3]) > 1 << 20 || product(extents) > INT32_MAX) return false;

  const View x = compiler.dense(node.inputs[0], compiler.view(node.inputs[0]).order());
  const View points = compiler.dense(node.inputs[1]), y = compiler.output(node.outputs[0]);
  const auto axis = [&](int64_t k) { return vector::GridSource::Axis(x.extents[k], x.strides[k]); };
  const vector::GridSource source{axis(2),
                                  axis(3),
                                  x.extents[1],
                                  x.strides[1],
                                  outsides.at(attributes.text("padding_mode")),
                                  attributes.text("mode") == "linear",
                                  attributes.flag("align_corners")};
  compiler.add_step("blend", {x, points, y}, [=, places = Lanes::along(y, 1)] {
    places.for_each(8, [&](int64_t image, int64_t place, int64_t count) {
      vector::sample_grid(source, x.data() + (image * x.strides[0]),
                          points.data() + (2 * ((image * places.inner) + place)), count,
                          y.data() + places.start(image, place), places.inner);
    });
  });
  return true;
}

/// For each bin along one axis, the pixels that its points are blended from, each once, as terms of their mean.
std::vector<Terms> bin_terms(const std::vector<std::vector<Blend>>& bins, int64_t stride) {
  return mapped(bins, [&](const std::vector<Blend>& points) {
    Terms terms;
    for (const Blend& point : points) {
      for (const auto [offset, weight] : terms_of(point, stride)) {
        const auto known = std::ranges::find(terms, offset, &vector::Weighted::offset);
        (known != terms.end() ? *known : terms.emplace_back(offset, 0)).weight +=
            weight / static_cast<float>(points.size());
      }
    }
    return terms;
  });
}

struct Region {
  const float* image;
  std::vector<Terms> rows, columns;

  void pool(int64_t channels, float* y) const {
    Terms terms;
    for (const auto& [down, across] : std::views::cartesian_product(rows, columns)) {
      terms.clear();
      for (const auto [row, column] : std::views::cartesian_product(down, across))
        terms.emplace_back(row.offset + column.offset, row.weight * column.weight);
      vector::blend_rows(image, terms, channels, std::exchange(y, y + channels));
    }
  }
};

bool align_regions(Compiler& compiler, const Node& node) {
  if (AttributeReader(node.attributes).text("mode") == "max") return false;
  const View x = compiler.in_rows(node.inputs[0], channels_last(4)),
             y = compiler.output(node.outputs[0], channels_last(4));
  const View boxes = compiler.dense(node.inputs[1]), images = compiler.dense(node.inputs[2]);
  compiler.add_step("blend", {x, boxes, images, y}, [=] {
    const auto regions = mapped(iota(0, y.extents[0]), [&](int64_t k) {
      const float* box = boxes.data() + (4 * k);
      const int64_t image = images.dtype == DType::int32 ? images.data<int32_t>()[k] : images.data<int64_t>()[k];
      return Region{x.data() + (reference::checked_sample(image, x.extents[0]) * x.strides[0]),
                    bin_terms(reference::bin_points(node, box[1], box[3], 2), x.strides[2]),
                    bin_terms(reference::bin_points(node, box[0], box[2], 3), x.strides[3])};
    });
    for_each_of(y.extents[0], std::min(y.extents[0], threads_for(y.count())),
                [&](int64_t, int64_t k) { regions[k].pool(y.extents[1], y.data() + (k * y.strides[0])); });
  });
  return true;
}

}  // namespace

Kernels resampling() {
  return {
      {"GridSample", sample_grid},
      {"Resize", resize},
      {"RoiAlign", align_regions},
  };
}

}  // namespace nncv::cpu
