// All that `nncv run` does, but for showing it.
#pragma once

#include "inputs/records/samples.h"
#include "jobs/generate.h"
#include "jobs/load.h"
#include "jobs/records/carried_state.h"
#include "jobs/records/ranking.h"
#include "runner/session.h"
#include "validators/compare.h"

namespace nncv {

struct RunRequest {
  InputOptions inputs = {};
  Selection selection = {};
  std::vector<Carry> carries = {};
  /// By default carried.
  std::optional<State> state = {};
  GenerateOptions generating = {};
  RankOptions ranks = {};
  RunOptions device = {};
  Tolerance tolerance = for_saved_values;
  /// Where the outputs go, with "-" for the listener, and what they are compared with.
  std::string out = {}, expected = {};
  /// "csv", "tsv" or "jsonl", where the name of `out` does not say it.
  std::string format = {};
  /// The same as the format "jsonl".
  bool json = false;
  /// As in `MediaOptions`, for a result that is a picture or a sound.
  Reals out_range = {};
  int sample_rate = 0;
};

/// One thread at a time calls these, but not always the caller's.
struct RunListener {
  /// Takes whole lines of CSV or JSON.
  std::function<void(std::string_view lines)> print;
  std::function<void(int64_t records, std::optional<double> share)> progress;
  /// Sets up what a model needs around its runs, such as a network.
  std::function<void(const Model& model, const std::function<void()>& run)> around =
      [](const Model& /*model*/, const std::function<void()>& run) { run(); };
};

struct RunReport {
  /// The outputs, if they were neither written, compared nor ranked.
  std::vector<NamedDatum> outputs = {};
  /// The same for tokens that were generated.
  Ints tokens = {};
  /// The best classes, if they were asked for and are in no table.
  std::vector<Ranking> rankings = {};
  /// If the outputs were compared.
  std::optional<double> largest_error = {};
  bool has_printed_table = false;
  Diagnostics warnings = {};
};

namespace jobs {

/// Runs a model once, for each record if one of the inputs is a data set, or for each new token. A file is written
/// whole or not at all.
RunReport run(const Context& context, const Path& path, LoadOptions loading, RunRequest request,
              const RunListener& listener);

}  // namespace jobs
}  // namespace nncv
