#pragma once

#include "jobs/records/record_runner.h"

namespace nncv {

/// Results in the order of their records, and how much of the source those cover, if that is known.
using ResultSink = std::function<void(std::vector<Results> results, std::optional<double> share_done)>;

/// Hears of results as soon as they are computed, while they can still be computed again.
using ResultJudge = std::function<void(const ResultFields& fields, int64_t records, const Rerun& rerun)>;

/// Reads, runs and consumes on a thread each. All records before the first that fails reach the sink.
/// `batch` is as in `Selection`. The judge may be null.
void stream_records(SampleReader& reader, RecordRunner& runner, int64_t batch, const ResultSink& sink,
                    const ResultJudge& judge);

}  // namespace nncv
