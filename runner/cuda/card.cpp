#include "runner/cuda/card.h"

namespace nncv::cuda {

Memory Card::hold(const Tensor& weight) {
  std::weak_ptr<const Held>& entry = weights_[std::hash<std::string_view>{}(weight.bytes())];
  std::shared_ptr<const Held> held = entry.lock();
  if (!held || held->weight.bytes() != weight.bytes()) {
    entry = held = std::make_shared<const Held>(weight, device_->allocate(weight.byte_count()));
    device_->upload(weight.bytes(), *held->memory);
  }
  return {held, held->memory.get()};
}

}  // namespace nncv::cuda
