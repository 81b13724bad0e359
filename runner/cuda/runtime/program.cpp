#include "runner/cuda/runtime/program.h"

#include "graph/base/arena.h"
#include "graph/base/blame.h"

namespace nncv::cuda {
namespace {

void use(Buffer& buffer, int64_t time) {
  buffer.first_use = std::min(buffer.first_use, time);
  buffer.last_use = std::max(buffer.last_use, time);
}

void timed(Profile* profile, const void* step, const Origin& origin, std::string_view engine, Device& device,
           const std::function<void()>& work) {
  if (profile == nullptr) return work();
  profile->time(step, origin, engine, [&] {
    work();
    device.wait();
  });
}

}  // namespace

View Program::allocate(DType dtype, const Ints& extents, const Ints& order) {
  if (product(extents) > most_elements)
    fail(code::too_large, "a tensor of {} on the way is too large for the GPU's kernels", extents);
  return {Layout::dense(extents, order), &in_arena_.emplace_back(padded_to_block(product(extents) * size_of(dtype))),
          dtype};
}

View Program::hold(const Weight& weight) {
  return {Layout::dense(weight.tensor.extents(), weight.order), &weights_.emplace_back(Buffer(), weight).first,
          weight.dtype};
}

View Program::watch(const Origin& origin, std::function<void(int64_t)> report) {
  watches_.emplace_back(origin, std::move(report));
  faults_.bytes += sizeof(int64_t);
  return {{{}, {}, std::ssize(watches_) - 1}, &faults_, DType::int64};
}

void Program::add_stage(const Graph& part, Executable host) {
  stages_.emplace_back(++now_, part.inputs, part.outputs, std::move(host));
}

void Program::add_upload(const Value& value, const View& view) {
  use(*view.buffer, stages_.back().start);
  stages_.back().uploads.emplace_back(value, view);
}

void Program::add_step(const Origin& origin, std::string_view engine, const Views& views, std::function<void()> work) {
  ++now_;
  for (const View& view : views)
    if (view.buffer != nullptr) use(*view.buffer, now_);
  stages_.back().steps.emplace_back(origin, fmt::format("cuda:{}", engine), std::move(work));
}

void Program::add_download(const Value& value, const View& view) {
  use(*view.buffer, now_);
  stages_.back().downloads.emplace_back(value, view);
}

void Program::add_result(const Value& value, const View& view) {
  use(*view.buffer, now_);
  stages_.back().results.emplace_back(value, view);
}

void Program::finish(Workload workload) {
  workload_ = std::move(workload);
  std::vector<Buffer*> used;
  for (Buffer& buffer : in_arena_)
    if (buffer.last_use >= 0) used.push_back(&buffer);
  const Arena arena(
      mapped(used, [](const Buffer* buffer) { return Lease{buffer->bytes, buffer->first_use, buffer->last_use}; }));
  for (size_t k = 0; k < used.size(); ++k) offsets_.emplace_back(used[k], arena.offsets[k]);
  arena_bytes_ = arena.bytes;
}

// Since the last run, a larger program may have moved the arena, or taken this one's memory.
void Program::move_in() {
  Storage& storage = card_->storage;
  storage.serve(belongings_);
  if (belongings_->arena == 0) {
    std::vector<Memory>& memory = belongings_->memory;
    for (auto& [buffer, weight] : weights_)
      if (buffer.last_use >= 0) buffer.address = *memory.emplace_back(storage.hold(weight));
    if (!watches_.empty()) {
      faults_.address = *memory.emplace_back(storage.allocate(faults_.bytes, Lifetime::brief));
      clear_faults();
    }
  }
  const Address arena = storage.arena(arena_bytes_);
  if (std::exchange(belongings_->arena, arena) == arena) return;
  belongings_->recordings.clear();
  for (const auto& [buffer, offset] : offsets_) buffer->address = arena + offset;
}

Data Program::run(const Data& inputs, Profile* profile) {
  ValueMap<Datum> data;
  const auto store = [&](const Values& values, const Data& results) {
    for (size_t k = 0; k < values.size(); ++k) data[values[k]] = results[k];
  };
  const auto fetch = [&](const Values& values) {
    return mapped(values, [&](const Value& value) { return value.is_weight() ? *value.known() : data.at(value); });
  };
  store(inputs_, inputs);
  move_in();
  if (card_->workload) card_->workload->add(workload_);
  for (Stage& stage : stages_) {
    if (stage.host)
      store(stage.host_outputs, stage.host(card_->residents.on_host(fetch(stage.host_inputs), profile), profile));
    run_on_device(stage, data, profile);
  }
  return fetch(outputs_);
}

void Program::run_on_device(Stage& stage, ValueMap<Datum>& data, Profile* profile) {
  Device& device = *card_->device;
  for (const Transfer& up : stage.uploads) {
    const Tensor& tensor = data.at(up.value).tensor();
    timed(profile, &up, {"", up.value.name()}, card_->residents.holds(tensor) ? "cuda:copy" : "cuda:upload", device,
          [&] { card_->residents.put(tensor, up.view.address()); });
  }
  run_steps(stage, profile);
  for (const Transfer& down : stage.downloads) {
    timed(profile, &down, {"", down.value.name()}, "cuda:download", device, [&] {
      Tensor tensor(down.view.dtype, down.view.extents);
      device.download(down.view.address(), std::span(tensor.mutable_data<char>(), tensor.byte_count()));
      data[down.value] = std::move(tensor);
    });
  }
  for (const Transfer& result : stage.results) {
    const View& view = result.view;
    data[result.value] = card_->residents.keep(view.address(), view.dtype, view.extents, &result, result.value.name());
  }
  if (!watches_.empty()) report_faults();
}

// The first run is not recorded: it may be the only one, and the libraries load their kernels during it.
void Program::run_steps(Stage& stage, Profile* profile) {
  Device& device = *card_->device;
  const auto run_each = [&] {
    for (const Step& step : stage.steps) {
      if (step.work)
        timed(profile, &step, step.origin, step.engine, device, step.work);
      else if (profile != nullptr)
        profile->time(&step, step.origin, step.engine, [] {});
    }
  };
  const bool is_first = !std::exchange(stage.has_run, true);
  if (is_first || profile != nullptr || std::ranges::none_of(stage.steps, [](const Step& step) { return !!step.work; }))
    return run_each();
  std::function<void()>& replay = belongings_->recordings[&stage];
  if (!replay) replay = device.record(run_each);
  replay();
}

void Program::clear_faults() { card_->device->upload(std::string(faults_.bytes, '\0'), faults_.address); }

void Program::report_faults() {
  Ints faults(watches_.size());
  card_->device->download(faults_.address, std::span(reinterpret_cast<char*>(faults.data()), faults_.bytes));
  const auto bad = std::ranges::find_if(faults, [](int64_t fault) { return fault != 0; });
  if (bad == faults.end()) return;
  clear_faults();
  const Watch& watch = watches_[bad - faults.begin()];
  on_behalf_of(watch.origin, [&] { watch.report(*bad); });
}

}  // namespace nncv::cuda
