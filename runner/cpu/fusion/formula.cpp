#include "runner/cpu/fusion/formula.h"

#include <algorithm>
#include <ranges>

namespace nncv::cpu {
namespace {

Formula& formula_of(const Term& a, const Term& b) { return a.formula != nullptr ? *a.formula : *b.formula; }

}  // namespace

// Until the formula is whole, each result has a register of its own.
Term Formula::add(vector::Instruction instruction) {
  instruction.target = most_operands + static_cast<int>(instructions_.size());
  instructions_.push_back(instruction);
  return {*this, {instruction.target}};
}

// Going backwards, a result takes a register at its last use and frees it where it is made.
Instructions Formula::instructions() const {
  Instructions result = instructions_;
  std::array<int, vector::register_count> holders{};
  const auto register_of = [&](int term) {
    auto* found = std::find(holders.begin() + most_operands, holders.end(), term);
    if (found == holders.end()) found = std::find(holders.begin() + most_operands, holders.end(), 0);
    const auto index = static_cast<int>(found - holders.begin());
    holders.at(index) = term;
    return index;
  };
  for (vector::Instruction& instruction : result | std::views::reverse) {
    instruction.target = register_of(instruction.target);
    holders[instruction.target] = 0;
    for (vector::Source* source : {&instruction.a, &instruction.b})
      if (source->index >= most_operands) source->index = register_of(source->index);
  }
  return result;
}

Term apply(vector::Operation operation, const Term& a, const Term& b) {
  return formula_of(a, b).add({operation, a.source, b.source});
}

Term apply(float (*function)(float, float), const Term& a, const Term& b) {
  return formula_of(a, b).add({vector::Operation::call, a.source, b.source, function});
}

}  // namespace nncv::cpu
