// A model as Python statements, before they are sorted into classes and their variables are named.
#pragma once

#include "converters/torch/code/expression.h"

namespace nncv::torch {

struct Variable {
  Type type = {};
  /// A name that says what it is for. Most have none, and take turns at x, y and z.
  std::string role = {};
  /// What to call it when those are all in use.
  std::string origin = {};
};

/// Of a constructor.
struct Argument {
  std::string label;
  Code value;
  /// If there is one, the argument goes by its label, and only where it differs.
  Code usual = {};
};

/// An entry of a module's state.
struct Stored {
  std::string key;
  Tensor tensor;
  /// The same for all entries that are one parameter.
  std::string identity = {};
};

/// What a module holds: a layer, a block, a parameter or a buffer.
struct Member {
  /// As in "nn.Conv2d".
  std::string type;
  /// What to call it if its scope does not say, as in "conv".
  std::string stem;
  std::vector<Argument> arguments;
  std::vector<Stored> state = {};
  Texts scope = {};
  bool is_block = false;
};

struct Line {
  /// Variables.
  Ints targets;
  Code code;
  /// Whether it reads "for targets in code:".
  bool is_loop = false;
  int64_t depth = 0;
  /// The same for the lines of one branch or loop body, and 0 outside all.
  int64_t body = 0;
};

/// One line, or all of a branch or a loop.
struct Statement {
  std::vector<Line> lines;
  Texts scope = {};
};

struct Script {
  std::vector<Variable> variables = {};
  std::vector<Member> members = {};
  std::vector<Statement> statements = {};
  /// Variables.
  Ints inputs = {}, outputs = {};
};

}  // namespace nncv::torch
