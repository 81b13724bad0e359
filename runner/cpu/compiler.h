#pragma once

#include "graph/walk.h"
#include "runner/cpu/program.h"

namespace nncv::cpu {

/// oneDNN's activations and softmax can turn NaN into a number. A careful program does without them.
enum class Care { fast, careful };

/// What a kernel sees while it adds the steps for one node to a program.
class Compiler {
 public:
  /// Compiles a whole segment. A node that no kernel takes runs on the reference's, inside the same arena.
  static std::unique_ptr<Program> compile(const Graph& segment, Care care);

  [[nodiscard]] bool is_careful() const { return care_ == Care::careful; }
  [[nodiscard]] Program& program() const { return *program_; }

  /// Whether a value is a weight, an input or the result of an earlier step.
  [[nodiscard]] bool is_ready(const Value& value) const { return value.is_weight() || views_.contains(value); }
  /// A value in whatever layout it has.
  View view(const Value& value);
  /// A value with no gaps and its axes in this order. It is copied if need be, once for all who ask.
  View dense(const Value& value, const Ints& order);
  View dense(const Value& value) { return dense(value, row_major(value.rank())); }

  /// Whether a value has this layout and may be overwritten, because one read of it is all that its memory is still
  /// for.
  [[nodiscard]] bool is_expiring(const Value& value, const Ints& order) const;

  void bind(const Value& value, View view);
  /// Makes room for a result, and binds it.
  View output(const Value& value, const Ints& order);
  View output(const Value& value) { return output(value, row_major(value.rank())); }

  void add_step(std::string engine, const std::vector<View>& views, std::function<void()> run);
  void add_copy(const View& from, const View& to);

  /// The node that reads a value, if nothing else does; a kernel that does that node's work too then absorbs it.
  [[nodiscard]] const Node* only_reader(const Value& value) const { return uses_.only_reader(value); }
  void absorb(const Node& node) { absorbed_.insert(&node); }

 private:
  Compiler(const Graph& segment, Care care) : uses_(segment), care_(care) {}
  void add(const Node& node);
  void add_reference(const Node& node);

  std::unique_ptr<Program> program_ = std::make_unique<Program>();
  Uses uses_;
  Care care_;
  /// Each value's first view, then its copies in other layouts.
  ValueMap<std::vector<View>> views_;
  /// The reads that each buffer has ahead of it, through any value that is bound so far.
  std::unordered_map<const Buffer*, int64_t> reads_ahead_;
  std::unordered_set<const Node*> absorbed_;
  Origin origin_;
};

struct Kernel {
  std::string_view op;
  /// Declines, before it adds any step, by returning false. No tensor that it sees is empty.
  bool (*compile)(Compiler&, const Node&);
  /// The others see only nodes whose first input and output are float32.
  bool takes_any_type = false;
};
using Kernels = std::vector<Kernel>;

Kernels convolution();
Kernels elementwise();
Kernels layout();
Kernels matrix();
Kernels normalization();
Kernels pooling();
Kernels reduction();
Kernels resampling();

const std::map<std::string_view, Kernel>& kernels();

}  // namespace nncv::cpu
