#pragma once

#include "graph/attribute.h"
#include "graph/sizes/constraint.h"
#include "graph/value.h"

namespace nncv {

struct Graph;

/// The dialect that all others lower to. See graph/ops/op.h.
inline constexpr std::string_view core_dialect = "core";

struct Subgraph {
  std::string name;
  std::shared_ptr<const Graph> graph;
};

/// A named run of a node's inputs or outputs, in dialects that name them.
struct Slot {
  std::string name;
  int64_t count;
};

/// One op of any dialect. Op names are data, so an op that nothing here understands still loads, prints and saves.
struct Node {
  std::string dialect;
  std::string op;
  Values inputs = {};
  Values outputs = {};
  Attributes attributes = {};
  std::vector<Subgraph> subgraphs = {};
  /// The values of enclosing graphs that the subgraphs use.
  Values captures = {};
  std::string name = {};
  Origin origin = {};
  /// The version of its dialect, where that is not the model's.
  std::optional<int64_t> version = {};
  std::vector<Slot> input_slots = {};
  std::vector<Slot> output_slots = {};
  /// What else the file says of this node, in the file's own encoding, to be written back to the same format.
  std::string remainder = {};

  /// Absent where the node has no such input.
  [[nodiscard]] Value input(int64_t k) const { return k < std::ssize(inputs) ? inputs[k] : Value(); }
  /// Its inputs and captures, without absent ones.
  [[nodiscard]] Values reads() const;
  [[nodiscard]] const Graph& subgraph(std::string_view subgraph_name) const;
};

struct Graph {
  std::string name = {};
  Values inputs = {};
  Values outputs = {};
  /// In a core graph, each node comes after those that it reads from.
  std::vector<Node> nodes = {};
  /// The weights that a file lists for this graph, used or not. A core graph lists none: see `weights_of`.
  Values weights = {};
  std::vector<Constraint> constraints = {};
  /// As `Model::notes`.
  Metadata notes = {};
  /// As `Node::remainder`.
  std::string remainder = {};
};

/// An op that is defined by a graph, whose name it has.
struct Function {
  std::string dialect;
  Graph body;
  /// The defaults of the op's attributes.
  Attributes attributes = {};
  std::map<std::string, int64_t> versions = {};
};

/// An input that need not be given. The nodes read its default, a weight of the same name, until it is exposed.
struct OptionalInput {
  Value weight;
  /// As declared, which may be looser than the default's.
  Type type;
};

/// How often a model that draws random numbers is run for one result, and what is made of the outputs.
struct Evaluations {
  enum class Summary { mean, deviation };
  int64_t count = 1;
  Summary summary = Summary::mean;
  bool operator==(const Evaluations&) const = default;
};

struct Model {
  /// As `info` reports it: "onnx", "nnp" or "pdmodel".
  std::string format;
  /// The graph that runs.
  Graph graph = {};
  std::vector<Function> functions = {};
  /// The version of each dialect in use, such as ONNX's opsets.
  std::map<std::string, int64_t> versions = {};
  /// What else the file states, such as the producer or how it takes pixels.
  Metadata metadata = {};
  /// Doc strings and the like, which have no bearing on the results and outlast every rewrite. docs/text.md has the
  /// keys.
  Metadata notes = {};
  /// The same for values, by name.
  std::map<std::string, Metadata> value_notes = {};
  /// Whether the weights lie in a file of their own, where the format leaves the choice.
  bool has_external_data = false;
  std::vector<OptionalInput> optional_inputs = {};
  Evaluations evaluations = {};
  /// The names of its own outputs, where others have been selected in their place.
  Texts own_outputs = {};
  /// The paths that it was read from, the main file first.
  Texts files = {};
  /// Other names that inputs and outputs go by, and the names that they stand for.
  std::map<std::string, std::string> aliases = {};
  /// How the file spells each symbol that had to be made an identifier.
  std::map<std::string, std::string> symbol_spellings = {};
  /// Weights whose values were not found. Shapes can do without them; an error in `diagnostics` says why nothing else
  /// can.
  Values unfilled = {};
  /// What reading found untidy or missing.
  Diagnostics diagnostics = {};
  /// What the format's own tools reject, though nncv can do its work. Only `check` reports these.
  Diagnostics breaches = {};
  /// Set once an input's shape is overridden, after which the shapes that the file declares for the rest say nothing.
  bool is_reshaped = false;
  /// Set once it starts at another tensor than the file says, or one has been renamed.
  bool has_new_ports = false;
  /// Graphs that are stored but do not run, such as the blocks of a Paddle program that no op names.
  std::vector<Graph> other_graphs = {};
  /// As `Node::remainder`.
  std::string remainder = {};
};

}  // namespace nncv
