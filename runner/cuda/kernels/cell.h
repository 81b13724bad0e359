// One step of a recurrent layer, after its matrix products. A thread takes one unit of one sample.
#pragma once

#include "runner/cuda/kernels/functions.h"

namespace nncv::cuda {

struct Activation {
  Function function = Function::tanh;
  float alpha = 0, beta = 0;

  NNCV_INLINE float operator()(float x) const { return compute_apart(function, x, alpha, beta); }
};

struct Cell {
  /// A GRU that resets its state before multiplying it takes two launches, with a product between them.
  enum class Mode : uint8_t { rnn, lstm, coupled_lstm, gru, gru_reset, gru_after_reset };

  /// Over the units, then the samples.
  Grid grid;
  Mode mode;
  int32_t units, time, steps;
  float clip;
  Activation activations[3];
  /// The products of the input and of the state, and their biases. In each, the gates lie `units` apart.
  Operand fresh, kept, fresh_bias, kept_bias, peepholes;
  /// `memory` is an LSTM's cell state, and a GRU's state once it is reset.
  Operand hidden, memory, y, lengths;
  /// Where a length that is out of range is reported.
  Address fault;

  [[nodiscard]] NNCV_INLINE float& of(const Operand& x, const Axes& place, int gate = 0) const {
    return x.item<float>(dot(place, x.strides) + (gate * units));
  }
  [[nodiscard]] NNCV_INLINE float from_input(const Axes& place, int gate) const {
    return of(fresh, place, gate) + of(fresh_bias, place, gate);
  }
  [[nodiscard]] NNCV_INLINE float from_state(const Axes& place, int gate) const {
    return of(kept, place, gate) + of(kept_bias, place, gate);
  }
  [[nodiscard]] NNCV_INLINE float sum(const Axes& place, int gate) const {
    return from_input(place, gate) + from_state(place, gate);
  }
  [[nodiscard]] NNCV_INLINE float activate(int which, float x) const {
    return activations[which](smaller(larger(x, -clip), clip));
  }

  [[nodiscard]] NNCV_INLINE float step_lstm(const Axes& place) const {
    constexpr int input = 0, output = 1, forget = 2, candidate = 3;
    float cell = of(memory, place);
    const auto opening = [&](int gate) { return activate(0, sum(place, gate) + (of(peepholes, place, gate) * cell)); };
    const float taken = opening(input), retained = mode == Mode::coupled_lstm ? 1 - taken : opening(forget);
    cell = (retained * cell) + (taken * activate(1, sum(place, candidate)));
    of(memory, place) = cell;
    return opening(output) * activations[2](cell);
  }

  [[nodiscard]] NNCV_INLINE float step_gru(const Axes& place) const {
    const float update = activate(0, sum(place, 0)), reset = mode == Mode::gru ? activate(0, sum(place, 1)) : 1;
    const float candidate = activate(1, from_input(place, 2) + (reset * from_state(place, 2)));
    return ((1 - update) * candidate) + (update * of(hidden, place));
  }

  [[nodiscard]] NNCV_INLINE float next_state(const Axes& place) const {
    if (mode == Mode::rnn) return activate(0, sum(place, 0));
    return mode == Mode::lstm || mode == Mode::coupled_lstm ? step_lstm(place) : step_gru(place);
  }

  // Past its length a sample gives 0 and keeps its state. An empty sample's state is 0.
  NNCV_INLINE void run(uint32_t thread) const {
    const Axes place = grid.place(thread);
    const int64_t length = read_integer(lengths, dot(place, lengths.strides));
    if (length < 0 || length > steps) at<int64_t>(fault) = length;
    if (mode == Mode::gru_reset) {
      of(memory, place) = activate(0, sum(place, 1)) * of(hidden, place);
    } else if (time < length) {
      of(y, place) = of(hidden, place) = next_state(place);
    } else {
      of(y, place) = 0;
      if (length == 0) of(hidden, place) = of(memory, place) = 0;
    }
  }
};

}  // namespace nncv::cuda
