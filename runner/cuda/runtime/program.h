#pragma once

#include <deque>

#include "graph/base/tables.h"
#include "runner/backend.h"
#include "runner/cuda/runtime/card.h"
#include "runner/cuda/runtime/view.h"

namespace nncv::cuda {

/// A compiled segment: a list of stages over the card's arena. A stage runs nodes on the host, sends values up, runs
/// steps on the device and fetches values back. A segment that the device takes whole is one stage.
class Program {
 public:
  Program(std::shared_ptr<Card> card, const Graph& segment)
      : card_(std::move(card)), inputs_(segment.inputs), outputs_(segment.outputs) {}

  /// Room in the arena, from the first step that uses it to the last.
  View allocate(DType dtype, const Ints& extents, const Ints& order);
  /// It goes up before the first run, if any step reads it.
  View hold(const Weight& weight);
  View hold(const Tensor& weight) { return hold({weight, row_major(weight.rank()), weight.dtype()}); }
  /// An int64 in which a kernel can leave a bad number other than 0. `report` then throws the error for it.
  View watch(const Origin& origin, std::function<void(int64_t)> report);

  /// Begins a stage. `host` runs the nodes of `part`, if there are any.
  void add_stage(const Graph& part, Executable host);
  void add_upload(const Value& value, const View& view);
  /// A step with no work only shows in the profile.
  void add_step(const Origin& origin, std::string_view engine, const Views& views, std::function<void()> work);
  void add_download(const Value& value, const View& view);
  /// An output of the segment stays on the device until it is read.
  void add_result(const Value& value, const View& view);
  /// Gives the buffers their places in the arena.
  void finish(Workload workload);

  Data run(const Data& inputs, Profile* profile);

 private:
  struct Transfer {
    Value value;
    View view;
  };
  struct Step {
    Origin origin;
    std::string engine;
    std::function<void()> work;
  };
  struct Stage {
    int64_t start;
    Values host_inputs, host_outputs;
    Executable host;
    std::vector<Transfer> uploads = {}, downloads = {}, results = {};
    std::vector<Step> steps = {};
    bool has_run = false;
  };
  struct Watch {
    Origin origin;
    std::function<void(int64_t)> report;
  };

  void move_in();
  void run_steps(Stage& stage, Profile* profile);
  void run_on_device(Stage& stage, ValueMap<Datum>& data, Profile* profile);
  void clear_faults();
  void report_faults();

  std::shared_ptr<Card> card_;
  Values inputs_, outputs_;
  std::deque<Buffer> in_arena_;
  std::vector<std::pair<Buffer*, int64_t>> offsets_;
  int64_t arena_bytes_ = 0;
  std::deque<std::pair<Buffer, Weight>> weights_;
  Buffer faults_;
  std::shared_ptr<Belongings> belongings_ = std::make_shared<Belongings>();
  Workload workload_;
  std::vector<Stage> stages_;
  std::vector<Watch> watches_;
  /// Counts steps and the ends of stages.
  int64_t now_ = 0;
};

}  // namespace nncv::cuda
