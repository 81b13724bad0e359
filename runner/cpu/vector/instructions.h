// A small machine for element-wise work. It runs each instruction over a block that stays in the first cache, so a
// chain of any ops passes over memory once.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace nncv::cpu::vector {

struct Matrix {
  float* data = nullptr;
  int64_t row_stride = 0, column_stride = 1;

  [[nodiscard]] Matrix at(int64_t row, int64_t column) const {
    return {data + (row * row_stride) + (column * column_stride), row_stride, column_stride};
  }
};

enum class Operation : uint8_t {
  add,
  subtract,
  multiply,
  divide,
  maximum,
  minimum,
  /// a where that is not negative, else a * b.
  leak,
  /// a where that is positive, else (e^a - 1) * b.
  elu,
  power,
  abs,
  sign,
  round,
  floor,
  ceil,
  sqrt,
  log,
  sin,
  cos,
  softplus,
  exp,
  erf,
  tanh,
  sigmoid,
  swish,
  gelu,
  hard_swish,
  /// A function of one element at a time, for the rare ones.
  call,
};

/// The operands arrive in the first registers.
inline constexpr int register_count = 32;

struct Source {
  /// A register, or -1 for the constant.
  int index = -1;
  float constant = 0;
};

struct Instruction {
  Operation operation;
  Source a, b = {};
  float (*function)(float, float) = nullptr;
  int target = 0;
};

/// The last instruction's result goes to y, which may be one of the operands. With no instruction, the first is copied.
void execute(std::span<const Instruction> instructions, std::span<const Matrix> operands, const Matrix& y, int64_t rows,
             int64_t columns);

}  // namespace nncv::cpu::vector
