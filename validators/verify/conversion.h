// Verifies what `convert` has written.
#pragma once

#include "converters/format.h"
#include "validators/verify/checker.h"

namespace nncv {

inline constexpr Effort conversion_effort{.least_probes = 3,
                                          .standard_work = 1.5e8,
                                          .search_work = 2e7,
                                          .least_search = 0,
                                          .patience = 8,
                                          .tries_empty_batch = false};

struct WrittenFile {
  Path path;
  const Format::Writing& writing;
  /// The inputs and outputs that it was written with.
  const Graph& interface;
  /// A Python that has the format's real framework, or nothing.
  std::string judge;
};

/// Reads a file back, or builds it, and runs it beside its source.
Verdict verify_file(const WrittenFile& file, Subject& source, const Model& model, const GivenInputs& given,
                    uint64_t seed, const Tolerance& tolerance);

/// Whether a copy in the source's own format has the same nodes and the same weights.
bool is_faithful_copy(const Path& copy, const Model& source);

/// Throws the differences, or else the obstacle, of a verdict that has either.
void expect_verified(const Verdict& verdict);

}  // namespace nncv
