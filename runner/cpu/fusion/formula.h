// Writes instructions for the element-wise machine as ordinary expressions.
#pragma once

#include <vector>

#include "runner/cpu/vector/instructions.h"

namespace nncv::cpu {

using Instructions = std::vector<vector::Instruction>;
class Formula;

/// An operand, a constant or an instruction's result.
struct Term {
  Term(double number) : source{.constant = static_cast<float>(number)} {}
  Term(Formula& owner, vector::Source where) : formula(&owner), source(where) {}

  Formula* formula = nullptr;
  vector::Source source;
};

class Formula {
 public:
  static constexpr int most_operands = 9;

  Term operand(int index) { return {*this, {index}}; }
  Term constant(double number) { return {*this, Term(number).source}; }
  Term add(vector::Instruction instruction);

  /// They give the term that was made last.
  [[nodiscard]] Instructions instructions() const;

 private:
  Instructions instructions_;
};

/// One of the terms must come from a formula.
Term apply(vector::Operation operation, const Term& a, const Term& b = 0);
Term apply(float (*function)(float, float), const Term& a, const Term& b = 0);

inline Term operator+(const Term& a, const Term& b) { return apply(vector::Operation::add, a, b); }
inline Term operator-(const Term& a, const Term& b) { return apply(vector::Operation::subtract, a, b); }
inline Term operator*(const Term& a, const Term& b) { return apply(vector::Operation::multiply, a, b); }
inline Term operator/(const Term& a, const Term& b) { return apply(vector::Operation::divide, a, b); }
inline Term max(const Term& a, const Term& b) { return apply(vector::Operation::maximum, a, b); }
inline Term min(const Term& a, const Term& b) { return apply(vector::Operation::minimum, a, b); }
inline Term sigmoid(const Term& a) { return apply(vector::Operation::sigmoid, a); }
inline Term tanh(const Term& a) { return apply(vector::Operation::tanh, a); }

}  // namespace nncv::cpu
