#pragma once

#include "jobs/records/record_runner.h"

namespace nncv {

/// Results in the order of their records, and how much of the source those cover, if that is known.
using ResultSink = std::function<void(std::vector<Results> results, std::optional<double> share_done)>;

/// Reads, runs and consumes on a thread each. All records before the first that fails reach the sink.
/// `batch` is as in `Selection`.
void stream_records(SampleReader& reader, RecordRunner& runner, int64_t batch, const ResultSink& sink);

}  // namespace nncv
