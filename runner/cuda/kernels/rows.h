// Kernels in which a team of threads shares each row: reductions, softmax and the normalizations.
//
// They are written for a whole team, which offers three things:
//   fold(initial, combine, row, term)   combines term(element, k) over a row, and gives each member the result
//   each(work)                          does work(k, mask) for every pack of the row
//   once(work)                          does work() in one member
#pragma once

#include "runner/cuda/kernels/pack.h"

namespace nncv::cuda {

/// How a block's threads form teams. The three numbers of threads are powers of two.
struct Rows {
  Grid grid;
  int32_t length;
  uint32_t block_size, team_size;
  /// How far apart a team's members are in the block. It is 1 where a row lies together in memory. Where neighbouring
  /// rows do, neighbouring threads belong to different teams.
  uint32_t spacing;

  struct Seat {
    uint32_t row, member;
  };

  [[nodiscard]] NNCV_INLINE uint32_t teams() const { return block_size / team_size; }
  [[nodiscard]] NNCV_INLINE uint32_t blocks() const { return (grid.count + teams() - 1) / teams(); }

  /// The last block may have seats in rows that do not exist.
  [[nodiscard]] NNCV_INLINE Seat seat(uint32_t block, uint32_t thread) const {
    const uint32_t team = spacing == 1 ? thread / team_size : thread % spacing;
    return {(block * teams()) + team, (thread / spacing) % team_size};
  }

  template <class Work>
  NNCV_INLINE void share(uint32_t member, Work work) const {
    for (auto k = static_cast<int32_t>(member) * pack_size; k < length;
         k += static_cast<int32_t>(team_size) * pack_size)
      work(k, first_items(length - k));
  }
};

/// A tensor whose strides lead to each row's start.
struct Lines {
  Operand operand = {};
  int32_t step = 0;
};

class Row {
 public:
  NNCV_INLINE Row(const Lines& lines, const Axes& place) : lines_(lines), start_(dot(place, lines.operand.strides)) {}

  /// From the k-th element on.
  [[nodiscard]] NNCV_INLINE Pack<float> load(int32_t k, Mask mask) const {
    return load_floats(lines_.operand, span(k, mask));
  }
  NNCV_INLINE void store(int32_t k, Mask mask, const Pack<float>& pack) const {
    store_floats(lines_.operand, span(k, mask), pack);
  }

 private:
  [[nodiscard]] NNCV_INLINE Span span(int32_t k, Mask mask) const {
    return {start_ + (k * lines_.step), lines_.step, mask};
  }

  const Lines& lines_;
  int32_t start_;
};

struct Itself {
  NNCV_INLINE float operator()(float x, int32_t) const { return x; }
};

template <class Team, class Term = Itself>
NNCV_INLINE float sum_of(const Team& team, const Row& row, Term term = {}) {
  return team.fold(0.0F, [](float a, float b) { return a + b; }, row, term);
}

/// Of the elements times `sign`.
template <class Team>
NNCV_INLINE float maximum_of(const Team& team, const Row& row, float sign = 1) {
  return team.fold(
      -INFINITY, [](float a, float b) { return larger(a, b); }, row, [=](float x, int32_t) { return sign * x; });
}

struct Reduction {
  enum class Mode : uint8_t { sum, mean, product, maximum, minimum, l1, l2, sum_of_squares, log_sum, log_sum_exp };

  Rows rows;
  Mode mode;
  Lines x, y;
  /// What a mean divides by: a row may hold the sums of longer pieces.
  float terms;

  template <class Team>
  [[nodiscard]] NNCV_INLINE float reduced(const Team& team, const Row& row) const {
    if (mode == Mode::product) return team.fold(1.0F, [](float a, float b) { return a * b; }, row, Itself());
    if (mode == Mode::minimum) return -maximum_of(team, row, -1);
    if (mode == Mode::l1) return sum_of(team, row, [](float item, int32_t) { return fabsf(item); });
    if (mode == Mode::maximum || mode == Mode::log_sum_exp) {
      const float most = maximum_of(team, row);
      if (mode == Mode::maximum) return most;
      const float sum = sum_of(team, row, [=](float item, int32_t) { return expf(item - most); });
      return fabsf(most) == INFINITY ? most : most + logf(sum);
    }
    if (mode == Mode::l2 || mode == Mode::sum_of_squares) {
      const float sum = sum_of(team, row, [](float item, int32_t) { return item * item; });
      return mode == Mode::l2 ? sqrtf(sum) : sum;
    }
    const float sum = sum_of(team, row);
    if (mode == Mode::mean) return sum / terms;
    return mode == Mode::log_sum ? logf(sum) : sum;
  }

  template <class Team>
  NNCV_INLINE void run(const Team& team, const Axes& place) const {
    const float result = reduced(team, Row(x, place));
    team.once([&] { write_float(y.operand, dot(place, y.operand.strides), result); });
  }
};

/// ArgMax and ArgMin. NaN beats every number.
struct Winner {
  Rows rows;
  /// 1 for the largest, and -1 for the smallest.
  float sign;
  bool takes_last;
  Lines x, y;

  template <class Team>
  NNCV_INLINE void run(const Team& team, const Axes& place) const {
    const Row row(x, place);
    const float best = sign * maximum_of(team, row, sign);
    const int32_t direction = takes_last ? 1 : -1;
    const auto merit = [&](float item, int32_t k) { return item == best || item != item ? direction * k : INT32_MIN; };
    const int32_t winner =
        direction * team.fold(INT32_MIN, [](int32_t a, int32_t b) { return larger(a, b); }, row, merit);
    team.once([&] { write_integer(y.operand, dot(place, y.operand.strides), winner); });
  }
};

struct Softmax {
  Rows rows;
  bool is_log;
  Lines x, y;

  template <class Team>
  NNCV_INLINE void run(const Team& team, const Axes& place) const {
    const Row row(x, place), result(y, place);
    const float most = maximum_of(team, row);
    const float sum = sum_of(team, row, [=](float item, int32_t) { return expf(item - most); });
    const float shift = logf(sum), share = 1 / sum;
    team.each([&](int32_t k, Mask mask) {
      const Pack<float> given = row.load(k, mask);
      result.store(k, mask, pack_of<float>([&](int item) {
                     return is_log ? given.items[item] - most - shift : expf(given.items[item] - most) * share;
                   }));
    });
  }
};

/// Gives each row a variance of 1, then scales and shifts it.
struct Normalization {
  Rows rows;
  bool is_centred;
  float epsilon;
  Lines x, y, scale, bias;

  template <class Team>
  NNCV_INLINE void run(const Team& team, const Axes& place) const {
    const Row row(x, place), result(y, place), scales(scale, place), biases(bias, place);
    const auto length = static_cast<float>(rows.length);
    const float mean = is_centred ? sum_of(team, row) / length : 0;
    // A pass of its own, because the mean of the squares would cancel against the square of a large mean.
    const float variance =
        sum_of(team, row, [=](float item, int32_t) { return (item - mean) * (item - mean); }) / length;
    const float factor = 1 / sqrtf(variance + epsilon);
    team.each([&](int32_t k, Mask mask) {
      const Pack<float> given = row.load(k, mask), factors = scales.load(k, mask), terms = biases.load(k, mask);
      result.store(k, mask, pack_of<float>([&](int item) {
                     return ((given.items[item] - mean) * factor * factors.items[item]) + terms.items[item];
                   }));
    });
  }
};

}  // namespace nncv::cuda
