#include "runner/cpu/fusion/pipeline.h"

#include "runner/cpu/runtime/threads.h"

namespace nncv::cpu {
namespace {

constexpr size_t most_stages = 8;

/// What a stage has made that the next is not yet done with.
struct Band {
  float* rows;
  int64_t begin, end;
};
using Bands = std::array<Band, most_stages>;

struct alignas(cache_line) Worker {
  Bands bands;
  /// The batch of the last stage's rows that its bands are ready for.
  int64_t next_batch;
};

class Flow {
 public:
  Flow(Program& program, const std::vector<Stage>& stages) {
    // Enough pixels at a time for a product to repay its start, and few enough for the second cache.
    constexpr int64_t batch_floats = 12 << 10, least_batch_pixels = 48;
    int64_t scratch_floats = 0, cost = 0;
    for (const Stage& stage : stages) {
      const Ints y = stage.epilogue.result().extents();
      const int64_t row_floats = y[3] * y[1];
      // The rows that two batches both need are moved each time.
      const int64_t least_batch = std::clamp<int64_t>(2 * (stage.span - stage.stride), 2, 4);
      const int64_t batch = std::max({batch_floats / std::max(row_floats, stage.x.strides[2] * stage.stride),
                                      units_in(least_batch_pixels, y[3]), least_batch});
      if (!links_.empty())
        scratch_floats +=
            rounded_up((((batch - 1) * stage.stride) + stage.span) * links_.back().row_floats, cache_line);
      links_.emplace_back(stage, y[2], y[3], row_floats, batch, scratch_floats);
      cost += 8 * product(y);
    }
    workers_.resize(threads_for(cost));
    scratch_ = program.allocate_scratch(std::ssize(workers_), {scratch_floats});
  }

  [[nodiscard]] Views views() const {
    Views views = concat(scratch_, {links_[0].stage.x, links_.back().stage.epilogue.output()});
    for (const Link& link : links_) views = concat(concat(views, link.stage.weights), link.stage.epilogue.operands());
    return views;
  }

  void operator()() {
    const Link& last = links_.back();
    const int64_t batches = units_in(last.height, last.batch);
    for (Worker& worker : workers_) worker.next_batch = -1;
    for_each_of(links_[0].stage.x.extents[0] * batches, std::ssize(workers_), [&](int64_t part, int64_t batch) {
      Worker& worker = workers_[part];
      const int64_t row = batch % batches * last.batch;
      const bool goes_on = std::exchange(worker.next_batch, batch + 1) == batch && row > 0;
      for (size_t k = 0; k < links_.size() && !goes_on; ++k)
        worker.bands[k] = {scratch_[part].data() + links_[k].scratch_start, 0, 0};
      make(links_.size() - 1, batch / batches, row, std::min(row + last.batch, last.height), worker.bands);
    });
  }

 private:
  struct Link {
    Stage stage;
    /// Of its output.
    int64_t height, width, row_floats;
    /// How many rows it makes at a time.
    int64_t batch;
    int64_t scratch_start;
  };

  void make(size_t index, int64_t image, int64_t first, int64_t last, Bands& bands) const {
    const Link& link = links_[index];
    const Stage& stage = link.stage;
    for (int64_t begin = first; begin < last; begin += link.batch) {
      const int64_t end = std::min(begin + link.batch, last), pixel = ((image * link.height) + begin) * link.width;
      const float* x = index == 0 ? stage.x.data() + (image * stage.x.strides[0])
                                  : fetch(index - 1, image, (begin * stage.stride) - stage.pad,
                                          ((end - 1) * stage.stride) - stage.pad + stage.span, bands);
      const vector::Matrix band{bands[index].rows + ((begin - bands[index].begin) * link.row_floats),
                                link.row_floats / link.width};
      stage.run_rows(
          x, begin, end,
          index + 1 == links_.size() ? stage.epilogue.target().at(pixel, 0) : stage.epilogue.target_in(band, 0, pixel));
    }
  }

  /// Brings these rows of a stage's output into its band, and returns where the whole image would then begin.
  const float* fetch(size_t index, int64_t image, int64_t begin, int64_t end, Bands& bands) const {
    const Link& link = links_[index];
    Band& band = bands[index];
    begin = std::clamp<int64_t>(begin, 0, link.height);
    end = std::clamp(end, begin, link.height);
    const int64_t kept = std::max<int64_t>(band.end - begin, 0);
    if (kept > 0)
      std::memmove(band.rows, band.rows + ((begin - band.begin) * link.row_floats),
                   kept * link.row_floats * sizeof(float));
    band.begin = begin;
    band.end = end;
    make(index, image, begin + kept, end, bands);
    return band.rows - (begin * link.row_floats);
  }

  std::vector<Link> links_;
  std::vector<Worker> workers_;
  Views scratch_;
};

}  // namespace

bool Pipeline::can_take(const Stage& next) const {
  // A smaller image stays in the cache anyway.
  constexpr int64_t least_floats = 16 << 10;
  const Stage& last = stages_.back();
  const bool follows = next.input == last.epilogue.result() && next.x.buffer == last.epilogue.output().buffer;
  if (!follows || !last.run_rows || !next.run_rows || stages_.size() == most_stages) return false;
  if (next.x.count() / next.x.extents[0] < least_floats) return false;

  // The rows around the border between two threads' shares are made by both.
  int64_t overlap = std::max<int64_t>(next.span - next.stride, 0);
  for (size_t k = stages_.size() - 1; k > 0; --k)
    overlap = (overlap * stages_[k].stride) + std::max<int64_t>(stages_[k].span - stages_[k].stride, 0);
  const Ints first = stages_[0].epilogue.result().extents();
  return overlap * (threads_for(8 * product(first)) - 1) * 12 <= first[0] * first[2];
}

void Pipeline::add_step(Program& program) const {
  if (stages_.size() > 1) {
    const Flow flow(program, stages_);
    return program.add_step(origin_, fmt::format("{}", fmt::join(mapped(stages_, &Stage::engine), "+")), flow.views(),
                            flow);
  }
  const Stage& stage = stages_[0];
  program.add_step(origin_, stage.engine, concat(concat(stage.epilogue.views(), stage.weights), {stage.x}),
                   [epilogue = stage.epilogue, run = stage.run_whole] { run(epilogue); });
}

}  // namespace nncv::cpu
