// Finds the blocks that a model was built from, by its names or else by what repeats in it. PyTorch code makes classes
// of them, and the page folds them.
#pragma once

#include "graph/model.h"

namespace nncv::blocks {

/// A node, or a statement that stands for a few.
struct Step {
  /// The same for steps that do the same, whatever their sizes.
  std::string kind;
  Texts scope;
  /// Earlier steps.
  Ints reads;
  bool has_weights;
};

/// A run of steps.
struct Block {
  int64_t begin, end;
  /// Empty if only its structure shows it.
  Texts scope = {};
  /// The same for the repetitions of one structure, and -1 for a block that has a name.
  int64_t pattern = -1;
  /// In order. The steps between them are its own.
  std::vector<Block> blocks = {};
};

struct Outline {
  /// The steps in the order that the blocks count in. What several blocks share comes before them all.
  Ints order;
  Block whole;
};

Outline outline_of(const std::vector<Step>& steps);

/// As {"encoder", "layer", "0"} for "/encoder/layer.0/Add". Empty if the name is no path.
Texts scope_of(const Node& node);
/// The same for "encoder.layer.0.weight" or "conv1_weights". Empty for a name that an exporter made up.
Texts scope_of_weight(std::string_view name);
Texts common_scope(const Texts& a, const Texts& b);
bool is_number(std::string_view word);

/// Adds the structures that repeat among a block's own steps. `patterns` counts those that have been found.
void add_repetitions(Block& block, const std::vector<Step>& steps, int64_t& patterns);

}  // namespace nncv::blocks
