// Fourier transforms, with a signal in each lane of the vectors.
#include <numbers>

#include "runner/cpu/compiler.h"
#include "runner/cpu/runtime/threads.h"
#include "runner/cpu/vector/fourier.h"
#include "runner/cpu/vector/product.h"

namespace nncv::cpu {
namespace {

class Fourier {
 public:
  /// Both views are [signals..., sample, part], with a real part and perhaps an imaginary one.
  Fourier(View x, View y, int64_t length, bool is_inverse)
      : x_(std::move(x)),
        y_(std::move(y)),
        sources_(x_.offsets(iota(0, x_.rank() - 2))),
        targets_(y_.offsets(iota(0, y_.rank() - 2))),
        scale_(is_inverse ? 1 / static_cast<float>(length) : 1),
        roots_(mapped(iota(0, length), [&](int64_t k) {
          return std::complex<float>(std::polar(
              1.0, (is_inverse ? 2 : -2) * std::numbers::pi * static_cast<double>(k) / static_cast<double>(length)));
        })) {}

  void add_step(Compiler& compiler, const std::optional<View>& window) const {
    constexpr int64_t sample_cost = 16;
    const int64_t length = std::ssize(roots_), groups = units_in(std::ssize(sources_), lanes_);
    const int64_t parts = std::min(groups, threads_for(groups * lanes_ * length * sample_cost));
    const Views scratch = compiler.program().allocate_scratch(parts, {2, length * 2 * lanes_});
    compiler.add_step("fourier", concat(scratch, {x_, y_, window.value_or(x_)}), [=, *this] {
      for_each_of(groups, parts, [&](int64_t part, int64_t group) {
        const Share signals(group * lanes_, std::min((group + 1) * lanes_, std::ssize(sources_)));
        float* room = scratch[part].data();
        take(signals, window ? window->data() : nullptr, room);
        put(signals, vector::transform_signals(roots_, room, room + scratch[part].strides[0]));
      });
    });
  }

 private:
  void take(const Share& signals, const float* window, float* room) const {
    const int64_t length = std::ssize(roots_), axis = x_.rank() - 2, given = std::min(x_.extents[axis], length);
    std::fill_n(room, length * 2 * lanes_, 0);
    for (int64_t k = 0; k < given; ++k) {
      for (int64_t part = 0; part < x_.extents.back(); ++part) {
        const float* from = x_.data() + (k * x_.strides[axis]) + (part * x_.strides.back());
        float* to = room + (((2 * k) + part) * lanes_);
        const float weight = window != nullptr ? window[k] : 1;
        for (int64_t signal = signals.begin; signal < signals.end; ++signal) *to++ = from[sources_[signal]] * weight;
      }
    }
    // Only half of a real signal's spectrum is given.
    for (int64_t k = (length / 2) + 1; k < length && y_.extents.back() == 1; ++k) {
      const float* mirrored = room + (2 * (length - k) * lanes_);
      std::transform(mirrored + lanes_, mirrored + (2 * lanes_), std::copy_n(mirrored, lanes_, room + (2 * k * lanes_)),
                     std::negate{});
    }
  }

  void put(const Share& signals, const float* room) const {
    const int64_t axis = y_.rank() - 2, step = y_.strides[axis], count = y_.extents[axis];
    for (int64_t signal = signals.begin; signal < signals.end; ++signal) {
      for (int64_t part = 0; part < y_.extents.back(); ++part) {
        const float* from = room + (part * lanes_) + signal - signals.begin;
        float* to = y_.data() + targets_[signal] + (part * y_.strides.back());
        for (int64_t k = 0; k < count; ++k) to[k * step] = from[2 * k * lanes_] * scale_;
      }
    }
  }

  View x_, y_;
  Ints sources_, targets_;
  float scale_;
  std::vector<std::complex<float>> roots_;
  int64_t lanes_ = vector::lane_count();
};

bool is_known_or_absent(const Value& operand) { return !operand || operand.known() != nullptr; }

bool transform(Compiler& compiler, const Node& node) {
  if (!is_known_or_absent(node.input(1)) || !is_known_or_absent(node.input(2))) return false;
  const View x = compiler.view(node.inputs[0]), y = compiler.output(node.outputs[0]);
  const int64_t axis = normalize_axis(node.input(2) ? node.inputs[2].known()->integer() : -2, x.rank());
  const int64_t usual_length = (y.extents.back() == 1 ? y : x).extents[axis];
  const Ints order = inserted(erased(row_major(x.rank()), axis), x.rank() - 2, axis);
  Fourier(x.transposed(order), y.transposed(order), node.input(1) ? node.inputs[1].known()->integer() : usual_length,
          AttributeReader(node.attributes).flag("inverse"))
      .add_step(compiler, std::nullopt);
  return true;
}

bool transform_frames(Compiler& compiler, const Node& node) {
  if (!is_known_or_absent(node.inputs[1]) || !is_known_or_absent(node.input(3)) || node.inputs[0].rank() != 3)
    return false;
  const auto window = node.input(2) ? std::optional(compiler.dense(node.inputs[2])) : std::nullopt;
  const View x = compiler.view(node.inputs[0]), y = compiler.output(node.outputs[0]);
  const int64_t stated = node.input(3) ? node.inputs[3].known()->integer() : x.extents[1],
                length = window ? window->count() : stated;
  const View frames = x.with({{x.extents[0], y.extents[1], length, x.extents[2]},
                              inserted(x.strides, 1, x.strides[1] * node.inputs[1].known()->integer()),
                              x.start});
  Fourier(frames, y, length, false).add_step(compiler, window);
  return true;
}

}  // namespace

Kernels signal() {
  return {
      {"DFT", transform},
      {"STFT", transform_frames},
  };
}

}  // namespace nncv::cpu
