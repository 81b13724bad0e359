// Turns the nodes of a core graph into Python statements.
#pragma once

#include "converters/raising.h"
#include "converters/torch/code/script.h"
#include "graph/walk.h"

namespace nncv::torch {

/// The script so far, and what stands for each value in it.
class Scribe {
 public:
  /// One that only tries whether nodes can be written takes each value for a tensor, and skips their subgraphs.
  explicit Scribe(bool is_trial = false) : is_trial_(is_trial) {}

  void write(const Graph& graph);
  void write(const Node& node);

  int64_t declare(const Type& type, std::string role = {}, std::string origin = {});
  /// Makes a variable of a value.
  int64_t declare(const Value& value, std::string role = {});
  void add_line(Ints targets, Code code, bool is_loop = false);
  /// Indents the lines that `write_lines` adds.
  void add_body(const std::function<void()>& write_lines);
  /// Layers that have the same weights are one.
  Code add_member(Member member, const Values& weights);

  /// Arithmetic on shapes stays in Python's own numbers, one for each element.
  void set_numbers(const Value& value, Codes numbers) { numbers_[value] = std::move(numbers); }
  void set_tensor(const Value& value, Code code) { tensors_[value] = std::move(code); }
  /// Those of a small constant too.
  [[nodiscard]] std::optional<Codes> numbers_of(const Value& value) const;
  [[nodiscard]] bool is_made_of_numbers(const Value& value) const { return numbers_.contains(value); }
  Code tensor_of(const Value& value);
  void give_role(const Value& value, std::string role);

  /// The node that reads a value, if nothing else does. A rule may do that node's work too.
  [[nodiscard]] const Node* only_reader(const Value& value) const {
    return uses_ != nullptr ? uses_->only_reader(value) : nullptr;
  }
  [[nodiscard]] const Node* writer(const Value& value) const {
    return uses_ != nullptr ? uses_->writer(value) : nullptr;
  }
  void absorb(const Node& node) { absorbed_.insert(&node); }
  [[nodiscard]] bool is_trial() const { return is_trial_; }

  Script script;

 private:
  Code member_for(const Value& weight);

  bool is_trial_;
  const Uses* uses_ = nullptr;
  HashSet<const Node*> absorbed_;
  ValueMap<Code> tensors_;
  ValueMap<Codes> numbers_;
  /// By their weights' addresses, which no other may get.
  std::map<std::string, int64_t> members_;
  Values held_;
  Texts scope_;
  int64_t depth_ = 0, body_ = 0, bodies_ = 0;
};

/// What a rule sees of its node.
class Call : public Raising {
 public:
  Call(Scribe& writer, const Node& node) : Raising(node), scribe(writer) {}

  /// An input as a tensor; "None" if it is absent.
  [[nodiscard]] Code x(int64_t k = 0) const { return input(k) ? scribe.tensor_of(input(k)) : "None"; }
  /// The inputs from `from` on, each a plain number wherever broadcasting makes that the same.
  [[nodiscard]] Codes operands(int64_t from = 0) const;
  /// An input of known length, as Python's numbers.
  [[nodiscard]] Codes numbers(int64_t k) const;
  [[nodiscard]] Code number(int64_t k) const { return numbers(k)[0]; }
  /// The size of the first input along an axis.
  [[nodiscard]] Code size(int64_t axis) const { return fill("{}.shape[{}]", {x(), fmt::to_string(axis)}); }
  /// The last axis is -1, as people write it.
  [[nodiscard]] Code dim(int64_t axis) const;
  [[nodiscard]] Code dim() const { return dim(integer("axis")); }
  /// The arguments that make a new tensor like the result.
  [[nodiscard]] Code like_result(DType usual) const;

  /// A member that is called, and whose state are these inputs. They must all be weights, or absent.
  [[nodiscard]] Code layer(Member member, const std::vector<std::pair<std::string, Value>>& weights) const;
  [[nodiscard]] bool has_weights(const Ints& inputs) const;

  [[nodiscard]] Code temporary(const Code& code, const std::string& origin) const;
  /// Assigns to the first result, or to all.
  void give(const Code& code) const { give(code, output()); }
  void give(const Code& code, const Value& result) const;
  void give_all(const Code& code, int64_t count) const;

  Scribe& scribe;
};

struct CallRule {
  std::string_view op;
  std::function<void(const Call&)> write;
};
using CallRules = std::vector<CallRule>;

/// For an op whose result is a pattern of its operands, as in "{} + {}".
CallRule spelled(std::string_view op, std::string_view pattern);

CallRules control_flow();
CallRules elementwise();
CallRules indexing();
CallRules layers();
CallRules layout();
CallRules recurrent();
CallRules reduction();
CallRules sampling();
CallRules windows();
const std::map<std::string_view, std::function<void(const Call&)>>& call_rules();

/// Follows a node that computes with sizes alone, and says whether it is one.
bool follow_sizes(const Call& op);

}  // namespace nncv::torch
