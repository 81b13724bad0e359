#include "runner/cpu/fusion/formula.h"

#include <algorithm>
#include <ranges>

namespace nncv::cpu {
namespace {

Formula& formula_of(const Term& a, const Term& b) { return a.formula != nullptr ? *a.formula : *b.formula; }

}  // namespace

// Until the formula is whole, each result has a register of its own.
Term Formula::add(vector::Instruction instruction) {
  const auto is_gate = [&](vector::Source gate, vector::Source x) {
    const vector::Instruction* maker =
        gate.index >= most_operands ? &instructions_[gate.index - most_operands] : nullptr;
    return maker != nullptr && maker->operation == vector::Operation::sigmoid && x.index >= 0 &&
           maker->a.index == x.index;
  };
  const auto [operation, a, b] = std::tuple(instruction.operation, instruction.a, instruction.b);
  if (operation == vector::Operation::multiply && (is_gate(a, b) || is_gate(b, a)))
    instruction = {vector::Operation::swish, is_gate(a, b) ? b : a};

  instruction.target = most_operands + static_cast<int>(instructions_.size());
  instructions_.push_back(instruction);
  return {*this, {instruction.target}};
}

// Going backwards, a result takes a register at its last use and frees it where it is made. One with no use goes.
Instructions Formula::instructions() const {
  Instructions result;
  std::array<int, vector::register_count> holders{};
  const auto register_of = [&](int term) {
    auto* found = std::find(holders.begin() + most_operands, holders.end(), term);
    if (found == holders.end()) found = std::find(holders.begin() + most_operands, holders.end(), 0);
    const auto index = static_cast<int>(found - holders.begin());
    holders.at(index) = term;
    return index;
  };
  for (vector::Instruction instruction : instructions_ | std::views::reverse) {
    if (!result.empty() && !std::ranges::contains(holders, instruction.target)) continue;
    instruction.target = register_of(instruction.target);
    holders[instruction.target] = 0;
    for (vector::Source* source : {&instruction.a, &instruction.b})
      if (source->index >= most_operands) source->index = register_of(source->index);
    result.push_back(instruction);
  }
  std::ranges::reverse(result);
  return result;
}

Term apply(vector::Operation operation, const Term& a, const Term& b) {
  return formula_of(a, b).add({operation, a.source, b.source});
}

Term apply(float (*function)(float, float), const Term& a, const Term& b) {
  return formula_of(a, b).add({vector::Operation::call, a.source, b.source, function});
}

}  // namespace nncv::cpu
