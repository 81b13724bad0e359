// Rows for tables of small tests of ops.
#pragma once

#include <string>
#include <vector>

namespace nncv::test {

/// Nodes in ONNX's text syntax, with the values that they take and give. Inputs are called a, b, c and so on, and
/// outputs y, z, u and v.
///
/// A tensor is written as in "float[2,2] 1 2 3 nan" or "string[2] one two". One that lists a single element holds it
/// throughout, and one that lists none counts up from 0. An input that starts with "const " is a weight.
struct Example {
  const char* nodes;
  std::vector<const char*> inputs, outputs;
  int opset = 27;
  int ml_opset = 4;
};

struct OlderOpsets {
  /// Over a whole table, so that no change adds one unseen.
  int refusals = 0;
};

/// Runs each on every device. Then converts it to a spread of opsets, each of which must give the same or refuse.
void expect_values(const OlderOpsets& older, const std::vector<Example>& examples);
inline void expect_values(const std::vector<Example>& examples) { expect_values({}, examples); }

/// Each must run into an error. Its only "output" is a part of the message.
void expect_errors(const std::vector<Example>& examples);

/// Each must convert to this opset, and then give what it gave before. It lists no values for its outputs.
void expect_decomposed(int opset, const std::vector<Example>& examples);

/// Inputs and nodes in ONNX's text syntax, and what must be said of the value y.
struct Claim {
  const char *inputs, *nodes, *expected;
};

/// What is expected is y's inferred type.
void expect_types(const std::vector<Claim>& claims);
/// What is expected is a part of the error that lowering ends in.
void expect_faults(const std::vector<Claim>& claims);

}  // namespace nncv::test
