// Weighted sums of a few elements, as resizing and sampling take them.
#pragma once

#include <cstdint>
#include <span>

namespace nncv::cpu::vector {

/// A term of a blend.
struct Weighted {
  int64_t offset;
  float weight;
};

/// y[k] is the sum of weight * x[offset + k].
void blend_rows(const float* x, std::span<const Weighted> terms, int64_t count, float* y);

/// y[k] is the sum of weights[term][k] * x[offsets[term][k]], where a negative offset stands for no term. Both tables
/// can be read to whole vectors.
void blend_elements(const float* x, const int32_t* offsets, const float* weights, int64_t terms, int64_t count,
                    float* y);

enum class Outside : uint8_t { zeros, border, reflection };

/// An image, and how GridSample reads it.
struct GridSource {
  struct Axis {
    int32_t size, stride;
  };
  Axis rows, columns;
  int64_t channels, channel_stride;
  Outside outside;
  bool is_linear, aligns_corners;
};

/// The points are pairs of x and y from -1 to 1. Each channel's results lie `stride` after the last one's.
void sample_grid(const GridSource& source, const float* image, const float* points, int64_t count, float* y,
                 int64_t stride);

}  // namespace nncv::cpu::vector
