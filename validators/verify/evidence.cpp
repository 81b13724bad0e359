#include "validators/verify/evidence.h"

#include <cmath>
#include <utility>

#include "validators/compare.h"

namespace nncv {

void Evidence::add(const Datum& datum) {
  is_seen_ = true;
  for (const Tensor& tensor : varies_ ? std::vector<Tensor>() : tensors_in(datum)) {
    has_elements_ |= tensor.count() > 0;
    const Kind kind = kind_of(tensor.dtype());
    if (kind == Kind::string || kind == Kind::complex) {
      varies_ |= tensor.count() > 0;
      continue;
    }
    for (const double value : tensor.reals()) {
      if (std::isnan(value)) continue;
      first_ = first_.value_or(value);
      varies_ |= value != *first_ && !(std::abs(value - *first_) <= 1e-6 * std::abs(*first_));
    }
  }
}

Evidence::Worth Evidence::worth() const {
  if (!is_seen_) return Worth::none;
  if (varies_ || is_settled_) return Worth::full;
  if (first_) return Worth::only_constant;
  return has_elements_ ? Worth::only_nan : Worth::only_empty;
}

std::string_view Evidence::shortfall() const {
  constexpr std::array texts{"rounding errors decide its shape", "it is always NaN", "it is always empty",
                             "it always has one value", ""};
  return texts[std::to_underlying(worth())];
}

}  // namespace nncv
