#include "runner/cuda/runtime/trial.h"

namespace nncv::cuda {

Trial::Trial(Device& device, Storage& storage, const Operation& operation)
    : device_(device), storage_(storage), operation_(operation), operands_(operands_for(operation)) {
  const std::array all = {&operands_.x, &operands_.weight, &operands_.y, &operands_.bias, &operands_.residual};
  int64_t bytes = 0;
  for (Noise* noise : all) {
    noise->y.address = bytes;
    bytes += padded_to_block(int64_t{noise->grid.count} * (noise->y.element == Element::float16 ? 2 : 4));
  }
  memory_ = storage.scratch(bytes);
  for (Noise* noise : all) {
    noise->y.address = noise->grid.count > 0 ? *memory_ + noise->y.address : 0;
    if (noise->grid.count > 0) device.launch(*noise);
  }
}

Arguments Trial::arguments_for(const Routine& routine) {
  if (routine.workspace_bytes > workspace_bytes_) {
    workspace_ = storage_.allocate(routine.workspace_bytes);
    workspace_bytes_ = routine.workspace_bytes;
  }
  return {operands_.x.y.address,    operands_.weight.y.address,   operands_.y.y.address,
          operands_.bias.y.address, operands_.residual.y.address, workspace_ ? *workspace_ : 0};
}

// A call takes the host longer than a small kernel takes the device, so it is a recording that is timed.
double Trial::milliseconds_of(const Routine& routine, double to_beat) {
  constexpr int rounds = 4;
  constexpr double longest_call = 0.1;
  const auto run = std::bind_front(routine.run, arguments_for(routine));
  run();  // It loads the kernel.
  if (const double once = device_.milliseconds_of(run); once > (2 * to_beat) + longest_call) return once;
  const auto replay = device_.record([&] {
    for (int round = 0; round < rounds; ++round) run();
  });
  replay();
  return device_.milliseconds_of(replay) / rounds;
}

void Trial::check(const Routine& routine) {
  // Of a sum's scale. The first lies well above float32's errors and below those of TF32, and the second above those.
  const double allowed = operation_.keeps_all_of_float32() ? 0x1p-13 : 0x1p-7;
  device_.launch(operands_.y);
  routine.run(arguments_for(routine));
  for (const Sample& sample : samples_of(operation_, operands_)) {
    Tensor result(operation_.dtype, {});
    device_.download(operands_.y.y.address + (sample.place * result.byte_count()),
                     std::span(result.mutable_data<char>(), result.byte_count()));
    const double got = result.real();
    if (std::isnan(sample.value) ? !std::isnan(got) : !(std::abs(got - sample.value) <= allowed * sample.scale))
      fail(code::device_failure, "{} gives {:.7g} where {:.7g} is right", operation_.library(), got, sample.value);
  }
}

}  // namespace nncv::cuda
