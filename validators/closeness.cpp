#include "validators/closeness.h"

#include <cmath>
#include <ranges>

#include "validators/compare.h"

namespace nncv {

void Closeness::add(const Datum& got, const Datum& expected) {
  if (!have_same_form(got, expected)) return;
  const std::vector<Tensor> have = tensors_in(got), want = tensors_in(expected);
  for (const auto& [one, other] : std::views::zip(have, want)) {
    const Kind kind = kind_of(other.dtype());
    if (kind == Kind::string || kind == Kind::complex || kind_of(one.dtype()) == Kind::complex) continue;
    const Reals a = one.reals(), b = other.reals();
    const bool are_classes = kind == Kind::boolean || (kind != Kind::floating && bits_of(other.dtype()) > 8);
    for (size_t k = 0; k < a.size(); ++k) {
      if (!std::isfinite(a[k]) || !std::isfinite(b[k])) continue;
      ++count_;
      largest_ = std::max(largest_, std::abs(a[k] - b[k]));
      product_ += a[k] * b[k];
      got_energy_ += a[k] * a[k];
      expected_energy_ += b[k] * b[k];
      error_energy_ += (a[k] - b[k]) * (a[k] - b[k]);
      rows_ += are_classes ? 1 : 0;
      agreeing_rows_ += are_classes && a[k] == b[k] ? 1 : 0;
    }
    const auto last_axis = std::ranges::find_last_if(other.extents(), [](int64_t size) { return size > 1; });
    const bool has_rows = !last_axis.empty() && (other.rank() == 1 || last_axis.begin() != other.extents().begin());
    if (!are_classes && has_rows) add_rows(a, b, last_axis.front());
  }
}

void Closeness::add_rows(const Reals& got, const Reals& expected, int64_t length) {
  for (int64_t start = 0; start < std::ssize(got); start += length) {
    const auto best = [&](const Reals& all) {
      return std::max_element(all.begin() + start, all.begin() + start + length) - all.begin();
    };
    ++rows_;
    agreeing_rows_ += best(got) == best(expected) ? 1 : 0;
  }
}

std::optional<double> Closeness::largest_difference() const {
  return count_ > 0 ? std::optional(largest_) : std::nullopt;
}

std::optional<double> Closeness::cosine() const {
  if (got_energy_ == 0 || expected_energy_ == 0) return std::nullopt;
  return std::clamp(product_ / (std::sqrt(got_energy_) * std::sqrt(expected_energy_)), -1.0, 1.0);
}

std::optional<double> Closeness::snr_db() const {
  return expected_energy_ > 0 ? std::optional(10 * std::log10(expected_energy_ / error_energy_)) : std::nullopt;
}

std::optional<double> Closeness::top1_agreement() const {
  return rows_ > 0 ? std::optional(agreeing_rows_ / rows_) : std::nullopt;
}

}  // namespace nncv
