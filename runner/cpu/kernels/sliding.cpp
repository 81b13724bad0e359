#include "runner/cpu/kernels/sliding.h"

#include <ranges>

#include "reference/window.h"
#include "runner/cpu/fusion/stage.h"
#include "runner/cpu/kernels/convolution.h"
#include "runner/cpu/runtime/threads.h"
#include "runner/cpu/vector/product.h"

namespace nncv::cpu {

std::vector<Ints> taps_inside(ops::Window window, const Ints& axes, const Ints& x_extents, const Ints& y_extents,
                              bool with_padding) {
  window.pads = concat(picked(window.pads_before(), axes), picked(window.pads_after(), axes));
  for (Ints* list : {&window.kernel, &window.strides, &window.dilations}) *list = picked(*list, axes);
  const reference::Taps taps(window, picked(drop(x_extents, 2), axes), picked(drop(y_extents, 2), axes));
  return mapped(iota(0, taps.place_count), [&](int64_t place) {
    Ints inside = iota(0, taps.tap_count);
    std::erase_if(inside,
                  [&](int64_t tap) { return taps.at(tap, place) < (with_padding ? reference::Taps::padding : 0); });
    return inside;
  });
}

Sliding::Sliding(const View& x, const Ints& y_extents, const ops::Window& window, const std::optional<View>& weights)
    : x_(x),
      window_(window),
      weights_(weights),
      width_(y_extents.back()),
      step_(x.strides.back() * window.strides.back()) {
  const int64_t last_axis = window.rank() - 1;
  const auto distances = [&](const Ints& steps) {
    return mapped(iota(0, window.rank()), [&](int64_t k) { return steps[k] * x.strides[k + 2]; });
  };
  const Ints tap_offsets = strided_positions(window.kernel, distances(window.dilations));
  const Ints row_offsets =
      strided_positions(first(drop(y_extents, 2), last_axis), first(distances(window.strides), last_axis),
                        -std::ranges::fold_left(distances(window.pads), int64_t{0}, std::plus{}));
  const std::vector<Ints> across = taps_inside(window, {last_axis}, x.extents, y_extents);

  const auto stretches_for = [&](const Ints& down) {
    std::vector<vector::Stretch> stretches;
    for (int64_t pixel = 0; pixel < width_; ++pixel) {
      if (pixel == 0 || across[pixel] != across[pixel - 1]) {
        stretches.emplace_back(pixel, 0,
                               window.strides.back() == window.dilations.back() ? std::ssize(across[pixel]) : 1);
        for (const auto [row, column] : std::views::cartesian_product(down, across[pixel])) {
          const int64_t tap = (row * window.kernel.back()) + column;
          stretches.back().taps.emplace_back(tap_offsets[tap],
                                             weights ? weights->data() + (tap * weights->strides[0]) : nullptr);
        }
      }
      ++stretches.back().count;
    }
    return stretches;
  };
  std::map<Ints, size_t> kinds;
  for (const Ints& down : taps_inside(window, iota(0, last_axis), x.extents, y_extents)) {
    const auto [kind, is_new] = kinds.emplace(down, stretches_.size());
    if (is_new) stretches_.push_back(stretches_for(down));
    rows_.emplace_back(row_offsets[rows_.size()], kind->second);
  }
}

void Sliding::run_rows(const float* image, int64_t begin, int64_t end, const Target& target) const {
  const auto slide = weights_ ? vector::slide_weighted_sum : vector::slide_maximum;
  for (int64_t row = begin; row < end; ++row) {
    const Target line = target.at((row - begin) * width_, 0);
    slide({stretches_[rows_[row].stretches], image + rows_[row].offset, step_, x_.extents[1],
           weights_ ? weights_->extents[1] : 1, weights_ ? weights_->strides[1] : 0},
          line.sink);
    line.finish(width_, x_.extents[1]);
  }
}

void Sliding::run_whole(const Epilogue& epilogue) const {
  const int64_t height = std::ssize(rows_);
  parallel_for(x_.extents[0] * height,
               width_ * x_.extents[1] * product(window_.kernel) * (weights_ ? weights_->extents[1] : 1) / 2,
               [&](int64_t begin, int64_t end) {
                 for (int64_t k = begin; k < end; ++k)
                   run_rows(x_.data() + (k / height * x_.strides[0]), k % height, (k % height) + 1,
                            epilogue.target().at(k * width_, 0));
               });
}

void Sliding::add_stage(Compiler& compiler, const Value& input, const Epilogue& epilogue) const {
  const auto self = std::make_shared<Sliding>(*this);
  Stage stage{"sliding",
              input,
              x_,
              epilogue,
              {},
              window_.span(0),
              window_.strides[0],
              window_.pads[0],
              std::bind_front(&Sliding::run_whole, self)};
  if (x_.rank() == 4) stage.run_rows = std::bind_front(&Sliding::run_rows, self);
  compiler.add_stage(std::move(stage));
}

View reserve_sliding_weights(Compiler& compiler, const ops::Window& window, int64_t channels, int64_t group) {
  return compiler.program().reserve_floats({product(window.kernel), group, rounded_up(channels, vector::lane_count())});
}

// A product for each group would leave most of a vector's lanes idle.
bool add_depthwise(Compiler& compiler, const Convolution& convolution) {
  const View& stored = convolution.weight;
  const ops::Window& window = convolution.window;
  const int64_t group = convolution.channels(), channels = convolution.groups() * group;
  if (convolution.groups() == 1 || convolution.filters() != group || vector::lane_count() % group != 0 ||
      !stored.buffer->is_constant)
    return false;

  const View x = compiler.in_rows(convolution.x, channels_last(convolution.x.rank()));
  const Epilogue epilogue = convolution.epilogue(compiler);
  const View weights = reserve_sliding_weights(compiler, window, channels, group);
  const Ints taps = stored.offsets(iota(1, 1 + window.rank())), sources = stored.offsets({0, stored.rank() - 2});
  for (int64_t row = 0; row < std::ssize(taps) * group; ++row) {
    float* to = weights.data() + (row * weights.strides[1]);
    for (int64_t c = 0; c < channels; ++c) {
      // The lane that this sum ends up in.
      const int64_t filter = (c + row + 1) % group;
      to[c] = stored.element(sources[c] + taps[row / group] + (filter * stored.strides.back())) *
              (epilogue.scales().empty() ? 1 : epilogue.scales()[c - (c % group) + filter]);
    }
  }
  Sliding(x, convolution.y.extents(), window, weights).add_stage(compiler, convolution.x, epilogue);
  return true;
}

}  // namespace nncv::cpu
