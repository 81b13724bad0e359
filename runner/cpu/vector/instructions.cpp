#include "runner/cpu/vector/instructions.h"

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

HWY_FLATTEN void copy(const Matrix from, const Matrix to, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row)
    copy_row(from.at(row, 0).data, from.column_stride, to.at(row, 0).data, to.column_stride, columns);
}

/// A block of floats, or with a step of 0 one vector of a constant.
struct Stream {
  const float* data;
  int64_t step;
};

HWY_INLINE void apply(auto function, Stream a, Stream b, float* y, int64_t count) {
  _Pragma("GCC unroll 2") for (int64_t k = 0; k < count; k += lanes, a.data += a.step, b.data += b.step)
      store(function(load(a.data), load(b.data)), y + k);
}

HWY_INLINE void perform(const Instruction& instruction, Stream left, Stream right, float* y, int64_t count) {
  const auto run = [&](auto function) { apply(function, left, right, y, count); };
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
    case Operation::sqrt: return run([](Vector a, Vector) { return hn::Sqrt(a); });
    case Operation::exp: return run([](Vector a, Vector) { return exp(a); });
    case Operation::erf: return run([](Vector a, Vector) { return erf(a); });
    case Operation::tanh: return run([](Vector a, Vector) { return tanh(a); });
    case Operation::sigmoid: return run([](Vector a, Vector) { return sigmoid(a); });
    case Operation::call:
      for (int64_t k = 0; k < count; ++k)
        y[k] = instruction.function(left.data[left.step == 0 ? 0 : k], right.data[right.step == 0 ? 0 : k]);
  }
}

class Machine {
 public:
  HWY_INLINE void start_block(int64_t rows, int64_t columns) {
    rows_ = rows;
    columns_ = columns;
  }

  HWY_INLINE void take_operand(size_t index, const Matrix& operand) {
    contents_[index] = is_whole_vectors(operand) ? operand.data : registers_[index];
    if (is_whole_vectors(operand)) return;
    // Whatever the spare lanes held might be subnormal, and so slow.
    store(all(1), registers_[index] + (((rows_ * columns_) - 1) / lanes * lanes));
    copy(operand, {registers_[index], columns_}, rows_, columns_);
  }

  HWY_INLINE void run(std::span<const Instruction> instructions, const Matrix& y) {
    for (const Instruction& instruction : instructions) {
      const bool is_last = &instruction == &instructions.back();
      float* to = is_last && is_whole_vectors(y) ? y.data : registers_[instruction.target];
      perform(instruction, stream(instruction.a, constants_[0]), stream(instruction.b, constants_[1]), to,
              rows_ * columns_);
      contents_[instruction.target] = to;
      if (is_last && to != y.data) copy({to, columns_}, y, rows_, columns_);
    }
  }

 private:
  [[nodiscard]] HWY_INLINE bool is_whole_vectors(const Matrix& matrix) const {
    return rows_ * columns_ % lanes == 0 && matrix.column_stride == 1 && (rows_ == 1 || matrix.row_stride == columns_);
  }

  HWY_INLINE Stream stream(const Source& source, float* spare) const {
    if (source.index >= 0) return {contents_[source.index], lanes};
    store(all(source.constant), spare);
    return {spare, 0};
  }

  alignas(Vector) float registers_[register_count][block], constants_[2][lanes];
  /// A register, or an operand that can be read where it lies.
  const float* contents_[register_count];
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
