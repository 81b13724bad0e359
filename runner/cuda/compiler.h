#pragma once

#include "graph/walk.h"
#include "runner/cuda/runtime/program.h"

namespace nncv::cuda {

/// What an op's rule sees while it adds the steps for one node to a program.
class Compiler {
 public:
  /// Compiles a whole segment. The nodes that the device does not take go to `host`, in as few stages as their order
  /// allows. A value crosses over at most once, and only if the other side reads it.
  static std::unique_ptr<Program> compile(const Graph& segment, const std::shared_ptr<Card>& card, const Backend& host);

  [[nodiscard]] Card& card() const { return *card_; }
  [[nodiscard]] Program& program() const { return *program_; }

  /// Whether a value is a weight, an input or an earlier result.
  [[nodiscard]] bool is_ready(const Value& value) const;
  /// A value in whatever layout it has on the device. It is sent up if it is not yet there.
  View view(const Value& value);
  /// A value as the libraries want it: aligned, with no gaps, in this order and type. It is copied if need be, once for
  /// all who ask.
  View packed(const Value& value, const Ints& order, DType dtype);

  /// A result that is cast to integers is a sum of them, and must be exact.
  [[nodiscard]] Precision precision_of(const Value& result) const;
  /// The type in which the libraries compute a result.
  [[nodiscard]] DType library_type(const Value& result) const;
  /// Makes room for a result of our own kernels. At half precision it is as narrow as `source`, so that only what comes
  /// from a convolution or a product is rounded, and not masks or indices.
  View allocate(const Value& result, const Ints& order, const View& source);
  void bind(const Value& value, View view) { views_[value] = {std::move(view)}; }

  /// `make` is called once the views have their addresses.
  void launch(std::string_view kernel, const Views& views, std::function<Launch()> make);
  void add_step(std::string_view engine, const Views& views, std::function<void()> work);
  /// If there is no routine, the error has the library's own words.
  Tuner::Choice routine_among(const std::vector<Tuner::Option>& options);
  View watch(std::function<void(int64_t)> report) { return program_->watch(origin_, std::move(report)); }

  /// How many inputs of nodes and outputs of the segment are this value.
  [[nodiscard]] int64_t use_count(const Value& value) const { return uses_.count(value); }
  /// The first node that reads a value, if it waits for the device.
  [[nodiscard]] const Node* first_reader(const Value& value) const;
  /// For a node whose work another's step has done too.
  void absorb(const Node& node);

 private:
  Compiler(const Graph& segment, const std::shared_ptr<Card>& card);
  [[nodiscard]] bool can_start(const Node& node) const;
  Graph take_host_part();
  void take_device_part();
  void fetch(const Values& values, void (Program::*add)(const Value&, const View&));
  [[nodiscard]] Workload workload() const;

  const Graph& segment_;
  std::shared_ptr<Card> card_;
  std::unique_ptr<Program> program_;
  Uses uses_;
  HashSet<const Node*> for_host_, for_device_;
  ValueSet on_host_;
  /// Each value's first view, then its copies in other layouts.
  ValueMap<Views> views_;
  Origin origin_;
  bool has_added_step_ = false;
};

/// How the device runs an op.
struct OpRule {
  std::string_view op;
  void (*compile)(Compiler&, const Node&);
  /// Sees only nodes whose tensors are neither empty nor huge, and of types that kernels read.
  bool (*accepts)(const Node&);
};
using OpRules = std::vector<OpRule>;

bool gives_floats(const Node& node);
bool has_constant_operands(const Node& node);
/// The contents of a node's inputs, as far as they are known.
Data known_inputs(const Node& node);

OpRules attention();
OpRules convolution();
OpRules elementwise();
OpRules layout();
OpRules lookup();
OpRules matrix();
OpRules recurrent();
OpRules rows();

const std::map<std::string_view, OpRule>& op_rules();

}  // namespace nncv::cuda
