#pragma once

#include "graph/walk.h"
#include "runner/cpu/runtime/program.h"

namespace nncv::cpu {

/// What a program is for. One for a single run is the quickest to make and is right for any numbers. One for many lays
/// its weights out ahead, and may take shortcuts that spoil it.
enum class Use { once, often };

class Pipeline;
struct Stage;

/// What a kernel sees while it adds the steps for one node to a program.
class Compiler {
 public:
  /// Compiles a whole segment. A node that no kernel takes runs on the reference's, inside the same arena.
  static std::unique_ptr<Program> compile(const Graph& segment, Use use, const Resources& resources = {});

  [[nodiscard]] Use use() const { return use_; }
  [[nodiscard]] Program& program() const { return *program_; }

  /// Whether a value is a weight, an input or the result of an earlier step.
  [[nodiscard]] bool is_ready(const Value& value) const {
    return value.is_weight() || views_.contains(value) || deferred_.contains(value);
  }
  /// A value in whatever layout it has.
  View view(const Value& value);
  /// A value with no gaps and its axes in this order. It is copied if need be, once for all who ask.
  View dense(const Value& value, const Ints& order);
  View dense(const Value& value) { return dense(value, row_major(value.rank())); }
  /// A value whose elements are neighbours along the last of these axes, whatever gaps there are along the others.
  View in_rows(const Value& value, const Ints& order);

  void bind(const Value& value, View view) { views_[value] = {std::move(view)}; }
  /// Calls `make`, which must bind the value, only if somebody asks for it. A reader may do better with its sources.
  void defer(const Value& value, std::function<void()> make);
  /// Makes dense room for a result, and binds it.
  View output(const Value& value, const Ints& order);
  View output(const Value& value) { return output(value, row_major(value.rank())); }
  /// The same, but within the result of a Concat that reads the value, if the kernel can write to such a view.
  View output(const Value& value, const Ints& order, const std::function<bool(const View&)>& can_write);
  /// Where a Concat's result lies. The first to ask picks the order.
  View room_for(const Node& concat, const Ints& order);

  void add_step(std::string engine, const Views& views, std::function<void()> run);
  /// Becomes a step, perhaps together with the stages around it.
  void add_stage(Stage stage);
  void add_copy(const View& from, const View& to);

  [[nodiscard]] const Uses& uses() const { return uses_; }
  /// The node that reads a value, if nothing else does and it has this op.
  [[nodiscard]] const Node* only_reader(const Value& value, std::string_view op = {}) const;
  /// For a kernel that does a later node's work too.
  void absorb(const Node& node) { absorbed_.insert(&node); }

 private:
  Compiler(const Graph& segment, Use use, const Resources& resources);
  void add(const Node& node);
  void add_reference(const Node& node);
  void end_pipeline();

  std::unique_ptr<Program> program_;
  Use use_;
  Uses uses_;
  /// Each value's first view, then its copies in other layouts.
  ValueMap<Views> views_;
  ValueMap<std::function<void()>> deferred_;
  HashMap<const Node*, View> rooms_;
  HashSet<const Node*> absorbed_;
  Origin origin_;
  std::shared_ptr<Pipeline> pipeline_;
};

/// Of a node with two inputs, the one that is not this.
inline const Value& other_input(const Node& node, const Value& input) {
  return node.inputs[node.inputs[0] == input ? 1 : 0];
}

struct Kernel {
  std::string_view op;
  /// Declines, before it adds any step, by returning false; the op's next kernel is then tried. No tensor that it sees
  /// is empty.
  bool (*compile)(Compiler&, const Node&);
  /// The others see only nodes whose first input and output are float32.
  bool takes_any_type = false;
};
using Kernels = std::vector<Kernel>;

Kernels bytes();
Kernels convolution();
Kernels elementwise();
Kernels forest();
Kernels indexing();
Kernels integer_products();
Kernels layout();
Kernels matrix();
Kernels narrow_weights();
Kernels normalization();
Kernels one_hot();
Kernels onednn_convolutions();
Kernels pooling();
Kernels ranking();
Kernels recurrent();
Kernels reduction();
Kernels resampling();
Kernels signal();
Kernels typed();

const std::map<std::string_view, Kernels>& kernels();

}  // namespace nncv::cpu
