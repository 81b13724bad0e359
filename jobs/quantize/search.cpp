#include "jobs/quantize/search.h"

namespace nncv {

CostliestFirst::CostliestFirst(const quantizing::Layers& layers,
                               std::function<double(const quantizing::Layers&)> snr_with)
    : snr_with_(std::move(snr_with)), groups_{{snr_with_(layers), layers}} {}

CostliestFirst::Culprit CostliestFirst::next() {
  while (true) {
    const auto worst = groups_.extract(groups_.begin());
    const quantizing::Layers& layers = worst.mapped();
    if (layers.size() == 1) return {layers[0], worst.key()};
    const int64_t middle = std::ssize(layers) / 2;
    for (const quantizing::Layers& half : {first(layers, middle), drop(layers, middle)})
      groups_.emplace(snr_with_(half), half);
  }
}

}  // namespace nncv
