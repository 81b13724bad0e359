// Paddle's ProgramDesc: `__model__` in a Fluid directory, or `.pdmodel`. pir.h has Paddle 3's JSON.
//
// A block is a Graph, and a variable is one Value however often it is written. A node keeps all its slots and
// attributes in stored order, empty ones too, and each attribute has its `AttributeType` as `stored_type`.
// - An attribute that names blocks holds their numbers, and the node has a subgraph of the attribute's name for each.
//   Subgraphs have no inputs or outputs. Blocks that no op names are the model's `other_graphs`.
// - An attribute that names variables holds their names, and the node has one more input slot, of the attribute's name.
// - Feeds and fetches are the graph's inputs and outputs, and no nodes.
//
// The remainders are messages of program.proto. The model's is the Program without blocks. A graph's is the Block with
// all its variables, and of its ops only feeds and fetches, each with its `position`. A node's is the Op without slots,
// and with only those attributes that hold Scalars, whose types an Attribute cannot tell.
#pragma once

#include "formats/options.h"

namespace nncv::paddle {

inline constexpr std::string_view dialect = "paddle";

enum class AttributeType {
  int32,
  float32,
  text,
  int32s,
  float32s,
  texts,
  boolean,
  booleans,
  block,
  int64,
  blocks,
  int64s,
  float64s,
  variable,
  variables,
  float64,
  scalar,
  scalars,
};

enum class VariableKind { dense = 7, feed = 9, fetch = 10, array = 13, reader = 15, raw = 17 };

/// An element type and Paddle's names for it.
struct ElementType {
  DType dtype;
  /// In a ProgramDesc, a weights file and a `dtype` attribute.
  int number;
  /// In a PIR type, after "0.t_".
  std::string_view pir_name;
};
std::span<const ElementType> element_types();
/// Undefined for a number that stands for none.
DType element_type_numbered(int64_t number);

/// The program's file in each form that it may be stored in, if the path is a model's directory or prefix.
std::vector<Path> find_programs(const Path& path);

/// For a search, which meets other files with such names.
bool is_main_file(const Path& file);

bool recognizes(std::string_view bytes);
Model read(const Bytes& bytes, const Path& path, const ReadOptions& options);

/// The names of the variables that a block declares.
std::set<std::string> declared_in(const Graph& block);

}  // namespace nncv::paddle
