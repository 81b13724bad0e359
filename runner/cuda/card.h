#pragma once

#include <map>
#include <unordered_map>

#include "graph/tensors/tensor.h"
#include "runner/cuda/device.h"

namespace nncv::cuda {

/// A device, and what all the programs of a model share on it.
class Card {
 public:
  Card(std::shared_ptr<Device> device, Precision precision) : device_(std::move(device)), precision_(precision) {}

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] Precision precision() const { return precision_; }

  /// A weight's bytes on the device. Plans for other shapes make their weights anew, so they are known by their
  /// contents, and go up only once.
  Memory hold(const Tensor& weight);

  /// As the device does, but once for each description.
  std::optional<Routine> prepare(const ImageOp& op) { return remembered(image_routines_, op); }
  std::optional<Routine> prepare(const Product& product) { return remembered(product_routines_, product); }

  /// Whether any node has been compiled for it.
  bool is_used = false;

 private:
  struct Held {
    Tensor weight;
    Memory memory;
  };

  template <class Description>
  std::optional<Routine> remembered(std::map<Description, std::optional<Routine>>& known, const Description& wanted) {
    if (!known.contains(wanted)) known.emplace(wanted, device_->prepare(wanted));
    return known.at(wanted);
  }

  std::shared_ptr<Device> device_;
  Precision precision_;
  std::unordered_map<size_t, std::weak_ptr<const Held>> weights_;
  std::map<ImageOp, std::optional<Routine>> image_routines_;
  std::map<Product, std::optional<Routine>> product_routines_;
};

}  // namespace nncv::cuda
