#include "runner/cpu/fusion/chain.h"

#include "runner/cpu/runtime/blocks.h"

namespace nncv::cpu {
namespace {

// Each may keep a result in a register, and the last needs a few for itself.
constexpr size_t most_nodes = vector::register_count - Formula::most_operands - 4;

bool is_number(const Value& value) { return value.known() != nullptr && value.known()->count() == 1; }

/// Grows a chain node by node, in the segment's order.
class Growth {
 public:
  Growth(Compiler& compiler, Value source, Ints extents, Chain::CanRead can_read)
      : compiler_(compiler), source_(std::move(source)), extents_(std::move(extents)), can_read_(std::move(can_read)) {
    if (source_) take_result(source_);
  }

  void grow(const Node* node) {
    for (; node != nullptr && can_join(*node); node = next_reader()) {
      nodes_.push_back(node);
      std::erase(waiting_, node);
      if (waiting_.empty()) whole_count_ = nodes_.size();
      for (const Value& input : node->reads())
        if (is_operand(input)) operands_.insert(input);
      take_result(node->outputs[0]);
    }
  }

  [[nodiscard]] const Node* next_reader() const {
    return waiting_.empty() ? nullptr : std::ranges::min(waiting_, std::less{});
  }

  Chain finish() {
    Chain chain{source_};
    Formula formula;
    ValueMap<Term> terms;
    if (source_) terms.emplace(source_, formula.operand(0));
    const auto term_for = [&](const Value& input) -> std::optional<Term> {
      if (!input) return std::nullopt;
      if (terms.contains(input)) return terms.at(input);
      if (is_number(input)) return formula.constant(input.known()->real());
      const int index = static_cast<int>(chain.operands.size()) + (source_ ? 1 : 0);
      chain.operands.push_back(view_of(input));
      return terms.emplace(input, formula.operand(index)).first->second;
    };
    for (const Node* node : first(nodes_, static_cast<int64_t>(whole_count_))) {
      compiler_.absorb(*node);
      chain.result = node->outputs[0];
      terms.emplace(chain.result, term_of(*node, mapped(node->inputs, term_for)));
    }
    chain.instructions = formula.instructions();
    return chain;
  }

 private:
  void take_result(const Value& value) {
    results_.insert(value);
    std::ranges::copy(compiler_.uses().readers(value), std::back_inserter(waiting_));
  }

  [[nodiscard]] bool is_operand(const Value& input) const { return !results_.contains(input) && !is_number(input); }
  [[nodiscard]] View view_of(const Value& operand) const { return compiler_.view(operand).broadcast(extents_); }

  [[nodiscard]] bool can_join(const Node& node) const {
    if (nodes_.size() == most_nodes || !is_elementwise(node) || node.outputs[0].extents() != extents_) return false;
    const auto is_at_hand = [&](const Value& input) {
      return !is_operand(input) || (compiler_.is_ready(input) && can_read_(view_of(input)));
    };
    return operands_.size() + node.inputs.size() < Formula::most_operands &&
           std::ranges::all_of(node.reads(), is_at_hand);
  }

  Compiler& compiler_;
  Value source_;
  Ints extents_;
  Chain::CanRead can_read_;
  std::vector<const Node*> nodes_;
  /// How many of them make a chain with only one result that others need.
  size_t whole_count_ = 0;
  ValueSet results_, operands_;
  /// Who has yet to read a result.
  std::vector<const Node*> waiting_;
};

}  // namespace

Chain Chain::from(Compiler& compiler, const Node& first) {
  Growth growth(compiler, {}, first.outputs[0].extents(), [](const View&) { return true; });
  growth.grow(&first);
  return growth.finish();
}

Chain Chain::after(Compiler& compiler, const Value& source, const CanRead& can_read) {
  Growth growth(compiler, source, source.extents(), can_read);
  growth.grow(growth.next_reader());
  return growth.finish();
}

void add_formula(Compiler& compiler, Instructions instructions, const Views& operands, const View& y) {
  const Views views = concat({y}, operands);
  compiler.add_step(
      "formula", views, [instructions = std::move(instructions), count = operands.size(), blocks = Blocks(views)] {
        blocks.for_each(std::ssize(instructions), [&](const Blocks::Block& block) {
          std::array<vector::Matrix, Formula::most_operands> matrices;
          for (size_t k = 0; k < count; ++k) matrices[k] = block.matrix(k + 1);
          vector::execute(instructions, std::span(matrices).first(count), block.matrix(0), block.rows, block.columns);
        });
      });
}

}  // namespace nncv::cpu
