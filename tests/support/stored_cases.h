// The cases in testdata/cases/: small models, with the values that the real frameworks give for them.
#pragma once

#include <expected>

#include "tests/support/support.h"

namespace nncv::test {

struct StoredCase {
  /// Files in its folder.
  struct Run {
    std::string inputs, outputs;
  };

  Path folder, model;
  /// Flags that reading the model needs.
  Texts args;
  std::vector<Run> runs;
  double rtol, atol;
};

/// Unpacks one archive, such as "nnp", into an empty folder.
std::vector<StoredCase> unpack_cases(const std::string& archive, const Scratch& scratch);

/// Runs a case on the CPU through the command line, and says where it first parts from the stored values.
std::expected<void, std::string> replay(const StoredCase& stored);

/// Types and shapes must be the same, and so must all values but floats. A NaN matches only a NaN.
std::expected<void, std::string> match_strictly(const Tensor& got, const Tensor& expected, double rtol, double atol);

}  // namespace nncv::test
