#include "jobs/records/stream.h"

#include <chrono>
#include <future>
#include <utility>

#include "graph/base/context.h"
#include "jobs/records/channel.h"
#include "jobs/records/side_by_side.h"

namespace nncv {
namespace {

using Clock = std::chrono::steady_clock;

struct Parcel {
  std::vector<Results> results;
  std::optional<double> share_done;
};

/// Runs samples, and hands their results on in parcels: waking the next thread takes longer than a small model does.
class BatchedRuns {
 public:
  BatchedRuns(RecordRunner& runner, const Schema& schema, int64_t batch, const ResultJudge& judge, Channel<Parcel>& out)
      : runner_(runner), schema_(schema), batch_(batch), judge_(judge), out_(out) {}

  void run(const std::vector<Samples>& group) {
    // A judge needs each record's run at hand.
    auto results = judge_ ? std::vector<std::vector<ResultFields>>(group.size()) : side_by_side_.run(group);
    for (size_t k = 0; k < group.size(); ++k) {
      for (int64_t index = 0; ResultFields& fields : results[k]) add(group[k], index++, 1, std::move(fields));
      if (std::ssize(results[k]) < group[k].count()) run_from(std::ssize(results[k]), group[k]);
    }
    send();
  }

 private:
  void run_from(int64_t start, const Samples& samples) {
    const int64_t size = batch_ > 0 ? batch_ : runner_.batch_size(samples);
    for (int64_t from = start; from < samples.count(); from += size) {
      const int64_t count = std::min(size, samples.count() - from);
      if (auto fields = runner_.run_together(samples, from, count))
        add(samples, from, count, std::move(*fields));
      else
        for (int64_t index = from; index < from + count; ++index) add(samples, index, 1, run_alone(samples, index));
    }
  }

  ResultFields run_alone(const Samples& samples, int64_t index) try {
    return runner_.run_alone(samples, index);
  } catch (Error& error) {
    locate(error, "for " + schema_.place(samples.sources[index].line));
    send();
    throw;
  }

  void add(const Samples& samples, int64_t from, int64_t count, ResultFields fields) {
    if (judge_) judge_(fields, count, runner_.latest());
    const int64_t width = std::ssize(samples.kept) / samples.count();
    const auto kept = samples.kept.begin() + (from * width);
    parcel_.results.push_back({count, {kept, kept + (count * width)}, std::move(fields)});
    parcel_.share_done = samples.sources[from + count - 1].share_read;
    if (Clock::now() - sent_ > std::chrono::milliseconds(5)) send();
  }

  void send() {
    if (!parcel_.results.empty()) out_.push(std::exchange(parcel_, {}));
    sent_ = Clock::now();
  }

  RecordRunner& runner_;
  SideBySide side_by_side_{runner_};
  const Schema& schema_;
  int64_t batch_;
  const ResultJudge& judge_;
  Channel<Parcel>& out_;
  Parcel parcel_;
  Clock::time_point sent_ = Clock::now();
};

// Runs a stage, and then closes the channels that its neighbours could be waiting at.
std::exception_ptr failure_of(const std::function<void()>& stage, auto&... channels) {
  std::exception_ptr failure;
  try {
    stage();
  } catch (const ChannelClosed&) {
    failure = nullptr;  // A later stage has failed, and reports why.
  } catch (...) {
    failure = std::current_exception();
  }
  (channels.close(), ...);
  return failure;
}

std::future<std::exception_ptr> on_new_thread(const std::function<std::exception_ptr()>& stage) {
  return std::async(std::launch::async, [stage, listener = ReadWatch::current(), context = Context::current()] {
    const ContextScope scope(context);
    const ReadWatch watch(listener);
    return stage();
  });
}

}  // namespace

void stream_records(SampleReader& reader, RecordRunner& runner, int64_t batch, const ResultSink& sink,
                    const ResultJudge& judge) {
  Channel<std::vector<Samples>> inputs;
  Channel<Parcel> outputs;
  const auto read = [&] { reader.read_in_groups([&](std::vector<Samples> group) { inputs.push(std::move(group)); }); };
  const auto infer = [&] {
    BatchedRuns runs(runner, reader.schema(), batch, judge, outputs);
    while (const auto group = inputs.pop()) runs.run(*group);
  };
  const auto consume = [&] {
    while (auto parcel = outputs.pop()) sink(std::move(parcel->results), parcel->share_done);
  };

  auto consuming = on_new_thread([&] { return failure_of(consume, inputs, outputs); });
  auto reading = on_new_thread([&] { return failure_of(read, inputs); });
  const std::exception_ptr inferring = failure_of(infer, inputs, outputs);
  // The later the stage, the earlier the record that it failed at.
  for (const std::exception_ptr& failure : {consuming.get(), inferring, reading.get()})
    if (failure) std::rethrow_exception(failure);
}

}  // namespace nncv
