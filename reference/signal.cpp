#include <cmath>
#include <numbers>

#include "reference/families.h"

namespace nncv::reference {
namespace {

using Signal = std::vector<Complex>;

/// The transform of every `stride`-th sample from `start` on. An even number of them is halved, as Cooley and Tukey do.
Signal spectrum_of(const Signal& x, const Signal& roots, size_t start, size_t stride) {
  const size_t length = x.size() / stride, half = length / 2;
  Signal y(length);
  if (length % 2 != 0) {
    for (size_t k = 0; k < length; ++k)
      for (size_t n = 0; n < length; ++n) y[k] += x[start + (n * stride)] * roots[k * n % length * stride];
    return y;
  }
  const Signal even = spectrum_of(x, roots, start, 2 * stride), odd = spectrum_of(x, roots, start + stride, 2 * stride);
  for (size_t k = 0; k < length; ++k) y[k] = even[k % half] + roots[k * stride] * odd[k % half];
  return y;
}

Signal roots_of_unity(int64_t length, bool inverse) {
  const double turn = (inverse ? 2 : -2) * std::numbers::pi;
  return mapped(iota(0, length), [&](int64_t k) { return std::polar(1.0, turn * k / length); });
}

Signal as_complex(const Tensor& x) {
  const Reals parts = x.reals();
  if (x.extents().back() == 1) return {parts.begin(), parts.end()};
  return mapped(iota(0, x.count() / 2), [&](int64_t k) { return Complex(parts[2 * k], parts[(2 * k) + 1]); });
}

void set_signal(Call& call, const Signal& signal) {
  const bool is_complex = call.extents().back() == 2;
  Reals parts;
  for (const Complex& number : signal) {
    parts.push_back(number.real());
    if (is_complex) parts.push_back(number.imag());
  }
  call.set_values(0, parts);
}

void fourier(Call& call) {
  const Tensor& x = call.input(0);
  const int64_t axis = normalize_axis(call.has_input(2) ? call.input(2).integer() : -2, x.rank());
  const Ints from = first(x.extents(), x.rank() - 1), to = first(call.extents(), x.rank() - 1);
  const bool inverse = call.flag("inverse"), mirrors = inverse && call.flag("onesided");
  const int64_t usual_length = mirrors ? to[axis] : from[axis];
  const int64_t length = call.has_input(1) ? call.input(1).integer() : usual_length;
  const Signal samples = as_complex(x), roots = roots_of_unity(length, inverse);

  std::vector<Signal> spectra;
  for_each_lane(from, {axis}, [&](Lane lane) {
    Signal signal = mapped(lane, [&](int64_t k) { return samples[k]; });
    signal.resize(length);
    for (int64_t k = (length / 2) + 1; mirrors && k < length; ++k) signal[k] = std::conj(signal[length - k]);
    spectra.push_back(spectrum_of(signal, roots, 0, 1));
  });
  Signal y(product(to));
  auto spectrum = spectra.begin();
  for_each_lane(to, {axis}, [&](Lane lane) {
    for (size_t k = 0; k < lane.size(); ++k) y[lane[k]] = (*spectrum)[k] / (inverse ? length : 1.0);
    ++spectrum;
  });
  set_signal(call, y);
}

void short_time_fourier(Call& call) {
  const Ints extents = call.extents();
  const int64_t samples = call.input(0).extents()[1], step = call.input(1).integer();
  const Reals window = call.reals_or(2, call.has_input(3) ? call.input(3).integer() : samples, 1);
  const Signal x = as_complex(call.input(0)), roots = roots_of_unity(std::ssize(window), false);
  Signal y;
  for (int64_t frame = 0; frame < extents[0] * extents[1]; ++frame) {
    const int64_t start = (frame / extents[1] * samples) + (frame % extents[1] * step);
    const Signal windowed = mapped(iota(0, std::ssize(window)), [&](int64_t k) { return x[start + k] * window[k]; });
    std::ranges::copy(first(spectrum_of(windowed, roots, 0, 1), extents[2]), std::back_inserter(y));
  }
  set_signal(call, y);
}

// A triangle for each band, over frequency bins that lie evenly on the mel scale.
void mel_weights(Call& call) {
  const int64_t bins = call.extents()[0], bands = call.extents()[1];
  const auto to_mel = [](double hertz) { return 2595 * std::log10(1 + (hertz / 700)); };
  const double low = to_mel(call.input(3).real()), step = (to_mel(call.input(4).real()) - low) / (bands + 2);
  const Ints edges = mapped(iota(0, bands + 2), [&](int64_t k) -> int64_t {
    const double hertz = 700 * (std::pow(10, (low + (k * step)) / 2595) - 1);
    const double bin = std::floor((call.input(1).real() + 1) * hertz / call.input(2).real());
    if (std::isnan(bin) || bin < 0 || bin >= bins) fail(code::bad_value, "{:g} Hz lies outside the spectrum", hertz);
    return bin;
  });

  Reals y(bins * bands);
  for (int64_t band = 0; band < bands; ++band) {
    const int64_t left = edges[band], centre = edges[band + 1], right = edges[band + 2];
    for (int64_t bin = left; bin < centre; ++bin) y[(bin * bands) + band] = 1.0 * (bin - left) / (centre - left);
    for (int64_t bin = centre; bin < right; ++bin) y[(bin * bands) + band] = 1.0 * (right - bin) / (right - centre);
    y[(centre * bands) + band] = 1;
  }
  call.set_values(0, y);
}

}  // namespace

Kernels signal() {
  return {
      {"DFT", fourier},
      {"STFT", short_time_fourier},
      {"MelWeightMatrix", mel_weights},
  };
}

}  // namespace nncv::reference
