// A 3x3 convolution in fewer multiplications. Squares of the image and the kernels are transformed so that convolving
// them is a matrix product at each position of the square. One infinity or NaN taints its whole square, so a run that
// meets one is spoiled.
#include "runner/cpu/vector/winograd.h"

#include "runner/cpu/kernels/convolution.h"
#include "runner/cpu/kernels/product.h"

namespace nncv::cpu {
namespace {

constexpr int64_t largest_size = 6, most_block_tiles = 96;

/// The side of the output squares that is quickest, or 0 if a direct product is.
int64_t best_side(const Ints& y, int64_t channels) {
  // A product with fewer rows waits for its weights to come from memory.
  constexpr int64_t least_rows = 14;
  // What transforming an element costs, in multiply-adds.
  constexpr int64_t transform = 14;
  const int64_t filters = y[1], weights = rounded_up(channels, 4) * rounded_up(filters, vector::lane_count());
  const auto cost = [&](int64_t side) {
    if (side == 0)
      return 9 * std::max(y[0] * y[2] * y[3], least_rows) * channels * rounded_up(filters, vector::lane_count());
    const int64_t tiles = y[0] * units_in(y[2], side) * units_in(y[3], side);
    const int64_t moved = rounded_up(channels, vector::lane_count()) + rounded_up(filters, vector::lane_count());
    return (side + 2) * (side + 2) * ((std::max(tiles, least_rows) * weights) + (tiles * transform * moved));
  };
  return std::ranges::min({0, 2, 4}, {}, cost);
}

/// For each position along a square, what it takes of a kernel's three taps: their polynomial at its point, over the
/// point's distances from the others.
std::vector<std::array<double, 3>> kernel_transform(int64_t side) {
  Reals points = {0};
  for (const double point : std::span(vector::winograd_points).first(side / 2))
    points = concat(points, {point, -point});
  auto rows = mapped(points, [&](double point) {
    double distances = 1;
    for (const double other : points) distances *= other == point ? 1 : point - other;
    return std::array{1 / distances, point / distances, point * point / distances};
  });
  rows.push_back({0, 0, 1});
  return rows;
}

/// The kernels of one panel's filters as [position, channel, filter].
std::vector<float> transformed_kernels(const View& weight, int64_t side) {
  const auto rows = kernel_transform(side);
  const Ints taps = weight.offsets({1, 2}), kernels = weight.offsets({3, 4});
  std::vector<float> result(rows.size() * rows.size() * kernels.size());
  for (size_t k = 0; k < kernels.size(); ++k) {
    std::array<double, 9> g{};
    std::ranges::transform(taps, g.begin(), [&](int64_t tap) { return weight.element(kernels[k] + tap); });
    size_t at = k;
    for (const auto& [top, middle, bottom] : rows) {
      const auto column = [&](size_t j) { return (top * g[j]) + (middle * g[3 + j]) + (bottom * g[6 + j]); };
      const double left = column(0), centre = column(1), right = column(2);
      for (const auto& across : rows) {
        result[at] = static_cast<float>((across[0] * left) + (across[1] * centre) + (across[2] * right));
        at += kernels.size();
      }
    }
  }
  return result;
}

Packed packed_kernels(Program& program, const Convolution& convolution, const std::vector<float>& scales,
                      int64_t side) {
  const int64_t channels = convolution.channels(), positions = (side + 2) * (side + 2);
  const vector::Panels panels(convolution.filters());
  const Ints extents = {positions, channels * panels.padded};
  const auto pack_panel = [&](int64_t panel, float* packed) {
    const int64_t first = panels.start(panel), width = panels.start(panel + 1) - first;
    const std::vector<float> kernels = transformed_kernels(convolution.weight.sliced(4, first, width), side);
    const Ints offsets = strided_positions({channels}, {width});
    for (int64_t position = 0; position < positions; ++position)
      vector::pack(std::as_bytes(std::span(kernels).subspan(position * channels * width)).data(), offsets, 1,
                   scales.empty() ? nullptr : &scales[first], width,
                   packed + (position * extents[1]) + (first * channels));
  };
  const auto fill = [&](char* elements) {
    parallel_for(panels.count, positions * channels * panels.width, [&](int64_t begin, int64_t end) {
      for (int64_t panel = begin; panel < end; ++panel) pack_panel(panel, reinterpret_cast<float*>(elements));
    });
  };
  return {program.laid_out(convolution.weight, scaled_recipe({winograd_panels, side}, scales), DType::float32, extents,
                           fill)};
}

class Winograd {
 public:
  Winograd(Compiler& compiler, const Convolution& convolution, int64_t side)
      : program_(&compiler.program()),
        side_(side),
        size_(side + 2),
        x_(compiler.in_rows(convolution.x, channels_last(4))),
        y_(convolution.y.extents()),
        pads_(convolution.window.pads),
        across_(units_in(y_[3], side)),
        down_(units_in(y_[2], side)),
        depth_(iota(0, x_.extents[1])),
        epilogue_(convolution.epilogue(compiler)),
        kernels_(packed_kernels(*program_, convolution, epilogue_.scales(), side)),
        zeros_(program_->reserve_floats({x_.extents[1]})) {
    // Threads take blocks of their own, which stay in their caches, if each can have enough tiles to repay fetching the
    // kernels. Else they share each stage of one block.
    constexpr int64_t least_block_tiles = 24, block_floats = 64 << 10;
    const int64_t tiles = y_[0] * down_ * across_, positions = size_ * size_,
                  threads = threads_for(tiles * positions * x_.extents[1] * y_[1]);
    const int64_t wished =
        std::clamp(block_floats / positions / (x_.extents[1] + y_[1]), least_block_tiles, most_block_tiles / 2);
    parts_ = tiles >= threads * least_block_tiles ? threads : 1;
    blocks_ = parts_ * std::max<int64_t>(tiles / parts_ / (parts_ == threads ? wished : most_block_tiles / 2), 1);
    inputs_ = scratch(units_in(tiles, blocks_), x_.extents[1]);
    outputs_ = scratch(units_in(tiles, blocks_), y_[1]);
  }

  [[nodiscard]] Views views() const { return concat(concat(epilogue_.views(), {x_}), concat(inputs_, outputs_)); }

  void operator()() const {
    for_each_of(blocks_, parts_,
                [&](int64_t part, int64_t block) { run_block(part, Share(y_[0] * down_ * across_, block, blocks_)); });
  }

 private:
  /// As [position, tile, channel]. A spare cache line keeps the positions from meeting in one set of the cache.
  [[nodiscard]] Views scratch(int64_t tiles, int64_t channels) const {
    const int64_t width = rounded_up(channels, vector::lane_count()), line = cache_line / int64_t{sizeof(float)};
    return mapped(
        program_->allocate_scratch(parts_, {size_ * size_, rounded_up(tiles * width, 2 * line) + line}),
        [&](const View& room) { return room.with({{size_ * size_, tiles, channels}, {room.strides[0], width, 1}}); });
  }

  [[nodiscard]] vector::WinogradTile tile_in(const View& scratch, int64_t index) const {
    return {side_, scratch.extents[2], scratch.data() + (index * scratch.strides[1]), scratch.strides[0]};
  }

  void run_block(int64_t part, const Share& tiles) const {
    const int64_t positions = size_ * size_;
    parallel_for(tiles.size(), 2 * positions * x_.extents[1], [&](int64_t begin, int64_t end) {
      for (int64_t k = begin; k < end; ++k) transform_input(tiles.begin + k, tile_in(inputs_[part], k));
    });
    for_each_of(positions, std::min(positions, threads_for(positions * tiles.size() * x_.extents[1] * y_[1] / 4)),
                [&](int64_t, int64_t position) { multiply(inputs_[part], position, tiles.size(), outputs_[part]); });
    parallel_for(tiles.size(), 2 * positions * y_[1], [&](int64_t begin, int64_t end) {
      for (int64_t k = begin; k < end; ++k) transform_output(tiles.begin + k, tile_in(outputs_[part], k));
    });
  }

  struct Corner {
    int64_t image, top, left;
  };
  [[nodiscard]] Corner corner_of(int64_t tile) const {
    return {tile / across_ / down_, tile / across_ % down_ * side_, tile % across_ * side_};
  }

  void transform_input(int64_t index, const vector::WinogradTile& tile) const {
    const auto [image, top, left] = corner_of(index);
    const float *start = x_.data() + (image * x_.strides[0]), *zeros = zeros_.data();
    const int64_t height = x_.extents[2], width = x_.extents[3], row_stride = x_.strides[2],
                  column_stride = x_.strides[3];
    std::array<const float*, largest_size * largest_size> pixels;
    auto* next = pixels.begin();
    for (int64_t row = top - pads_[0], bottom = row + size_; row < bottom; ++row) {
      for (int64_t column = left - pads_[1], right = column + size_; column < right; ++column) {
        const bool is_inside = row >= 0 && row < height && column >= 0 && column < width;
        *next++ = is_inside ? start + (row * row_stride) + (column * column_stride) : zeros;
      }
    }
    vector::transform_input(pixels.data(), tile);
  }

  void multiply(const View& inputs, int64_t position, int64_t tiles, const View& outputs) const {
    std::array<int64_t, most_block_tiles + 1> starts;
    for (int64_t k = 0; k < tiles; ++k) starts[k] = k * inputs.strides[1];
    const int64_t width = outputs.strides[1];
    vector::multiply({inputs.data() + (position * inputs.strides[0]), std::span(starts).first(tiles)}, depth_,
                     kernels_[position], width, {outputs.data() + (position * outputs.strides[0]), width});
  }

  void transform_output(int64_t index, const vector::WinogradTile& tile) const {
    const auto [image, top, left] = corner_of(index);
    const int64_t height = std::min(side_, y_[2] - top), width = std::min(side_, y_[3] - left);
    const Target target = epilogue_.target().at((((image * y_[2]) + top) * y_[3]) + left, 0);
    if (!vector::transform_output(tile, height, width, y_[3], target.sink)) program_->is_spoiled = true;
    for (int64_t row = 0; row < height; ++row) target.at(row * y_[3], 0).finish(width, y_[1]);
  }

  Program* program_;
  /// Of the output squares and of the input squares.
  int64_t side_, size_;
  View x_;
  Ints y_, pads_;
  int64_t across_, down_;
  Ints depth_;
  Epilogue epilogue_;
  Packed kernels_;
  View zeros_;
  Views inputs_, outputs_;
  int64_t parts_, blocks_;
};

}  // namespace

bool add_winograd(Compiler& compiler, const Convolution& convolution) {
  const ops::Window& window = convolution.window;
  const bool is_plain = window.kernel == Ints{3, 3} && all_equal(window.strides, 1) && all_equal(window.dilations, 1) &&
                        convolution.groups() == 1;
  if (!is_plain || compiler.use() != Use::often || !convolution.weight.buffer->is_constant) return false;
  const int64_t side = best_side(convolution.y.extents(), convolution.channels());
  if (side == 0) return false;
  const Winograd step(compiler, convolution, side);
  compiler.add_step(fmt::format("winograd F({},3)", side), step.views(), step);
  return true;
}

}  // namespace nncv::cpu
