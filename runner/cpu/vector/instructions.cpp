#include "runner/cpu/vector/instructions.h"

#include <utility>

#include "runner/cpu/vector/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runner/cpu/vector/instructions.cpp"
#include <hwy/foreach_target.h>

#include "runner/cpu/vector/math.h"

HWY_BEFORE_NAMESPACE();
namespace nncv::cpu::vector::HWY_NAMESPACE {
namespace {

constexpr int64_t block = 512;

void copy_row(const float* from, int64_t from_step, float* to, int64_t to_step, int64_t count) {
  int64_t k = 0;
  if (to_step == 1 && count >= lanes && (from_step == 0 || from_step == 1)) {
    const Vector repeated = all(*from);
    for (; k + lanes < count; k += lanes) store(from_step == 0 ? repeated : load(from + k), to + k);
    // The last vector overlaps the one before it.
    return store(from_step == 0 ? repeated : load(from + count - lanes), to + count - lanes);
  }
  // Every other element is what a channel shuffle asks for.
  for (; to_step == 1 && from_step == 2 && k + lanes < count; k += lanes)
    store(hn::ConcatEven(floats, load(from + (2 * k) + lanes), load(from + (2 * k))), to + k);
  _Pragma("GCC unroll 4") for (; k < count; ++k) to[k * to_step] = from[k * from_step];
}

/// For a source whose columns have no gaps. Shuffling the rows of a square together often enough transposes it.
HWY_INLINE void copy_square(const Matrix& from, const Matrix& to) {
  Vector square[lanes], shuffled[lanes];
  NNCV_UNROLL for (int k = 0; k < lanes; ++k) square[k] = load(from.at(0, k).data);
  NNCV_UNROLL for (int width = 1; width < lanes; width *= 2) {
    NNCV_UNROLL for (int k = 0; k < lanes; k += 2) {
      shuffled[k] = hn::InterleaveWholeLower(floats, square[k / 2], square[(k + lanes) / 2]);
      shuffled[k + 1] = hn::InterleaveWholeUpper(floats, square[k / 2], square[(k + lanes) / 2]);
    }
    NNCV_UNROLL for (int k = 0; k < lanes; ++k) square[k] = shuffled[k];
  }
  NNCV_UNROLL for (int k = 0; k < lanes; ++k) store(square[k], to.at(k, 0).data);
}

// The last squares overlap those before them.
HWY_NOINLINE void copy_crosswise(const Matrix from, const Matrix to, int64_t rows, int64_t columns) {
  for (int64_t down = 0; down < rows; down += lanes) {
    for (int64_t across = 0; across < columns; across += lanes) {
      const int64_t row = std::min(down, rows - lanes), column = std::min(across, columns - lanes);
      copy_square(from.at(row, column), to.at(row, column));
    }
  }
}

HWY_FLATTEN void copy(const Matrix from, const Matrix to, int64_t rows, int64_t columns) {
  if (from.row_stride == 1 && to.column_stride == 1 && std::min(rows, columns) >= lanes)
    return copy_crosswise(from, to, rows, columns);
  for (int64_t row = 0; row < rows; ++row)
    copy_row(from.at(row, 0).data, from.column_stride, to.at(row, 0).data, to.column_stride, columns);
}

/// Rows of floats, or with no steps one vector of a constant.
struct Stream {
  const float* data;
  int64_t row_stride, step;

  [[nodiscard]] bool has_gaps(int64_t columns) const { return step != 0 && row_stride != columns; }
};

HWY_INLINE void apply(auto function, Stream a, Stream b, Matrix y, int64_t rows, int64_t columns) {
  for (; rows > 0; --rows, a.data += a.row_stride, b.data += b.row_stride, y.data += y.row_stride) {
    const float *left = a.data, *right = b.data;
    _Pragma("GCC unroll 2") for (int64_t k = 0; k < columns; k += lanes, left += a.step, right += b.step)
        store(function(load(left), load(right)), y.data + k);
  }
}

HWY_INLINE void perform(const Instruction& instruction, Stream left, Stream right, const Matrix& y, int64_t rows,
                        int64_t columns) {
  if (!left.has_gaps(columns) && !right.has_gaps(columns) && y.row_stride == columns) columns *= std::exchange(rows, 1);
  const auto run = [&](auto function) { apply(function, left, right, y, rows, columns); };
  switch (instruction.operation) {
    case Operation::add: return run([](Vector a, Vector b) { return a + b; });
    case Operation::subtract: return run([](Vector a, Vector b) { return a - b; });
    case Operation::multiply: return run([](Vector a, Vector b) { return a * b; });
    case Operation::divide: return run([](Vector a, Vector b) { return a / b; });
    case Operation::maximum: return run([](Vector a, Vector b) { return larger(a, b); });
    case Operation::minimum: return run([](Vector a, Vector b) { return smaller(a, b); });
    case Operation::leak: return run([](Vector a, Vector b) { return hn::IfThenElse(a < all(0), a * b, a); });
    case Operation::elu:
      return run([](Vector a, Vector b) { return hn::IfThenElse(a > all(0), a, exp_minus_one(a) * b); });
    case Operation::abs: return run([](Vector a, Vector) { return hn::Abs(a); });
    case Operation::round: return run([](Vector a, Vector) { return hn::Round(a); });
    case Operation::floor: return run([](Vector a, Vector) { return hn::Floor(a); });
    case Operation::ceil: return run([](Vector a, Vector) { return hn::Ceil(a); });
    case Operation::sign: return run([](Vector a, Vector) { return sign(a); });
    case Operation::power: return run([](Vector a, Vector b) { return power(a, b); });
    case Operation::log: return run([](Vector a, Vector) { return log(a); });
    case Operation::sin: return run([](Vector a, Vector) { return sin(a); });
    case Operation::cos: return run([](Vector a, Vector) { return cos(a); });
    case Operation::softplus: return run([](Vector a, Vector) { return softplus(a); });
    case Operation::sqrt: return run([](Vector a, Vector) { return hn::Sqrt(a); });
    case Operation::exp: return run([](Vector a, Vector) { return exp(a); });
    case Operation::erf: return run([](Vector a, Vector) { return erf(a); });
    case Operation::tanh: return run([](Vector a, Vector) { return tanh(a); });
    case Operation::sigmoid: return run([](Vector a, Vector) { return sigmoid(a); });
    case Operation::swish: return run([](Vector a, Vector) { return swish(a); });
    case Operation::gelu: return run([](Vector a, Vector) { return gelu(a); });
    case Operation::hard_swish: return run([](Vector a, Vector) { return hard_swish(a); });
    case Operation::call: return run([&](Vector a, Vector b) { return call(instruction.function, a, b); });
  }
}

class Machine {
 public:
  HWY_INLINE void start_block(int64_t rows, int64_t columns) {
    rows_ = rows;
    columns_ = columns;
  }

  HWY_INLINE void take_operand(size_t index, const Matrix& operand) {
    const Matrix spare{registers_[index], columns_};
    contents_[index] = is_whole_vectors(operand) ? operand : spare;
    if (is_whole_vectors(operand)) return;
    // Whatever the spare lanes held might be subnormal, and so slow.
    store(all(1), spare.data + (((rows_ * columns_) - 1) / lanes * lanes));
    copy(operand, spare, rows_, columns_);
  }

  HWY_INLINE void run(std::span<const Instruction> instructions, const Matrix& y) {
    for (const Instruction& instruction : instructions) {
      const bool is_last = &instruction == &instructions.back();
      const Matrix to = is_last && is_whole_vectors(y) ? y : Matrix{registers_[instruction.target], columns_};
      perform(instruction, stream(instruction.a, constants_[0]), stream(instruction.b, constants_[1]), to, rows_,
              columns_);
      contents_[instruction.target] = to;
      if (is_last && to.data != y.data) copy(to, y, rows_, columns_);
    }
  }

 private:
  /// Whether it can be used where it lies. A row that repeats is copied, once for all blocks, to leave no gaps.
  [[nodiscard]] HWY_INLINE bool is_whole_vectors(const Matrix& matrix) const {
    if (matrix.column_stride != 1 || (rows_ > 1 && matrix.row_stride == 0)) return false;
    return (matrix.row_stride == columns_ ? rows_ * columns_ : columns_) % lanes == 0;
  }

  HWY_INLINE Stream stream(const Source& source, float* spare) const {
    if (source.index >= 0) return {contents_[source.index].data, contents_[source.index].row_stride, lanes};
    store(all(source.constant), spare);
    return {spare, 0, 0};
  }

  alignas(Vector) float registers_[register_count][block], constants_[2][lanes];
  /// A register, or an operand that can be read where it lies.
  Matrix contents_[register_count];
  int64_t rows_, columns_;
};

HWY_FLATTEN void execute(std::span<const Instruction> instructions, std::span<const Matrix> operands, const Matrix& y,
                         int64_t rows, int64_t columns) {
  if (instructions.empty()) return copy(operands[0], y, rows, columns);
  Machine machine;
  const int64_t block_rows = rows == 1 || columns > block / 2 ? 1 : block / columns;
  for (int64_t row = 0; row < rows; row += block_rows) {
    for (int64_t column = 0; column < columns; column += block) {
      machine.start_block(std::min(block_rows, rows - row), std::min(block, columns - column));
      for (size_t k = 0; k < operands.size(); ++k) {
        const bool is_there = row > 0 && operands[k].row_stride == 0 && columns <= block;
        if (!is_there) machine.take_operand(k, operands[k].at(row, column));
      }
      machine.run(instructions, y.at(row, column));
    }
  }
}

}  // namespace
}  // namespace nncv::cpu::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nncv::cpu::vector {

HWY_EXPORT(execute);

void execute(std::span<const Instruction> instructions, std::span<const Matrix> operands, const Matrix& y, int64_t rows,
             int64_t columns) {
  HWY_DYNAMIC_DISPATCH(execute)(instructions, operands, y, rows, columns);
}

}  // namespace nncv::cpu::vector
#endif
