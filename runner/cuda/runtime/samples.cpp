#include "runner/cuda/runtime/samples.h"

#include "graph/attribute.h"
#include "runner/cuda/runtime/view.h"

namespace nncv::cuda {
namespace {

/// How the tensors of an operation lie. The channels of a result, along which its bias runs, are its second axis.
struct Layouts {
  Layout x, weight, y;
};

Layouts layouts_of(const Convolution& work) {
  const auto image = [](const Ints& extents) { return Layout::dense(extents, channels_last(std::ssize(extents))); };
  return {image(work.x), image(work.weight), image(work.y)};
}

Layouts layouts_of(const Product& work) {
  return {work.x.layout(work.batch), work.weight.layout(work.batch), work.y.layout(work.batch)};
}

Layouts layouts_of(const Attention& work) {
  const Layout queries = Layout::dense(work.queries, Attention::order());
  return {queries, Layout::dense(work.keys, Attention::order()), queries};
}

Layouts layouts_of(const Operation& operation) {
  return std::visit([](const auto& work) { return layouts_of(work); }, operation.work);
}

Ints coordinates(int64_t number, Ints extents) {
  for (int64_t& extent : extents | std::views::reverse) extent = std::exchange(number, number / extent) % extent;
  return extents;
}

int64_t place_of(const Ints& index, const Layout& layout) {
  return std::inner_product(index.begin(), index.end(), layout.strides.begin(), int64_t{0});
}

/// Products of elements of `x` and of the weight that lie evenly apart.
struct Terms {
  int64_t x, x_step, weight, weight_step, count;
};

std::vector<Terms> terms_of(const Convolution& work, const Layouts& in, const Ints& index) {
  const Ints window = drop(work.weight, 2);
  const int64_t groups = (work.is_transposed ? work.y : work.x)[1] / work.weight[1];
  const int64_t inputs = work.x[1] / groups, outputs = work.y[1] / groups, first_input = index[1] / outputs * inputs;
  const Ints filter = work.is_transposed ? Ints{first_input, index[1] % outputs} : Ints{index[1], 0};

  std::vector<Terms> terms;
  for (int64_t number = 0; number < product(window); ++number) {
    const Ints tap = coordinates(number, window);
    Ints pixel = {index[0], first_input};
    for (size_t axis = 0; axis < tap.size(); ++axis) {
      const int64_t stride = work.strides[axis], reach = (tap[axis] * work.dilations[axis]) - work.pads[axis];
      const int64_t at = work.is_transposed ? (index[axis + 2] - reach) / stride : (index[axis + 2] * stride) + reach;
      const bool is_met = !work.is_transposed || (at * stride) + reach == index[axis + 2];
      if (is_met && at >= 0 && at < work.x[axis + 2]) pixel.push_back(at);
    }
    if (pixel.size() == index.size())
      terms.emplace_back(place_of(pixel, in.x), 1, place_of(concat(filter, tap), in.weight),
                         in.weight.strides[work.is_transposed ? 0 : 1], inputs);
  }
  return terms;
}

std::vector<Terms> terms_of(const Product&, const Layouts& in, const Ints& index) {
  return {{place_of({index[0], 0, index[2]}, in.x), in.x.strides[1], place_of({index[0], index[1], 0}, in.weight),
           in.weight.strides[2], in.x.extents[1]}};
}

/// Those of the score of each key.
std::vector<Terms> terms_of(const Attention& work, const Layouts& in, const Ints& index) {
  const int64_t head = index[1] / (work.queries[1] / work.keys[1]);
  return mapped(iota(0, work.keys[2]), [&](int64_t key) {
    return Terms{place_of(replaced(index, 3, 0), in.x), 1, place_of({index[0], head, key, 0}, in.weight), 1,
                 work.keys[3]};
  });
}

std::vector<Terms> terms_of(const Operation& operation, const Layouts& in, const Ints& index) {
  return std::visit([&](const auto& work) { return terms_of(work, in, index); }, operation.work);
}

struct Sum {
  double value = 0, squares = 0;

  void add(double term) {
    value += term;
    squares += term * term;
  }

  void add(const Terms& terms, const Operands& from) {
    for (int64_t k = 0; k < terms.count; ++k)
      add(double{from.x.value(terms.x + (k * terms.x_step))} *
          from.weight.value(terms.weight + (k * terms.weight_step)));
  }
};

Sum attended(const Attention& work, const std::vector<Terms>& keys, const Operands& from, const Ints& index) {
  const Layout mask =
      Layout::dense(work.mask, row_major(std::ssize(work.mask))).broadcast(replaced(work.queries, 3, work.keys[2]));
  Reals scores;
  for (const Terms& key : keys) {
    Sum score;
    score.add(key, from);
    const int64_t place = place_of(replaced(index, 3, std::ssize(scores)), mask);
    scores.push_back((score.value * work.scale) + (work.mask.empty() ? 0 : from.bias.value(place)));
  }
  const Reals shares =
      mapped(scores, [most = std::ranges::max(scores)](double score) { return std::exp(score - most); });
  const double total = std::reduce(shares.begin(), shares.end());
  Sum sum;
  for (const auto [share, key] : std::views::zip(shares, keys))
    sum.add(share / total * from.residual.value(key.weight + index[3]));
  return sum;
}

/// Long sums get fewer samples.
std::vector<Ints> sampled_indices(const Layouts& in) {
  constexpr int64_t most_samples = 24, spread = 0x3C6EF372;
  const int64_t count = in.y.count(), terms = std::max(in.x.count(), in.weight.count()) / count;
  std::vector<Ints> indices = {coordinates(0, in.y.extents), coordinates(count - 1, in.y.extents)};
  for (int64_t k = 1; k < std::min(most_samples, (1 << 22) / (terms + 1)); ++k)
    indices.push_back(coordinates(k * (spread + k) % count, in.y.extents));
  return indices;
}

}  // namespace

Operands operands_for(const Operation& operation) {
  const Layouts in = layouts_of(operation);
  const auto span_of = [](const Layout& layout) {
    return place_of(coordinates(layout.count() - 1, layout.extents), layout) + 1;
  };
  auto next = [&, seed = 0U](int64_t count) mutable {
    return Noise{{.count = static_cast<uint32_t>(count)}, {.element = *element_of(operation.dtype)}, ++seed};
  };
  Operands operands{next(span_of(in.x)), next(span_of(in.weight)), next(span_of(in.y)),
                    next(operation.epilogue.adds_bias ? in.y.extents[1] : 0),
                    next(operation.epilogue.adds_residual ? span_of(in.y) : 0)};

  if (const auto* attention = std::get_if<Attention>(&operation.work)) {
    operands.residual = next(in.weight.count());
    const int64_t terms = attention->mask.empty() ? 0 : product(attention->mask), keys = attention->keys[2];
    operands.bias = next(terms);
    operands.bias.y.element = Element::float32;
    // As for a query in the padding of a batch.
    operands.bias.planted_count = terms > keys ? keys : 0;
    operands.bias.planted = Attention::swallowing_term;
  }

  for (const Ints& index : sampled_indices(in) | std::views::reverse) {
    const std::vector<Terms> terms = terms_of(operation, in, index);
    if (terms.empty()) continue;
    operands.x.planted_from = terms.front().x;
    operands.x.planted_count = 1;
    operands.x.planted = NAN;
    break;
  }
  return operands;
}

std::vector<Sample> samples_of(const Operation& operation, const Operands& operands) {
  const Layouts in = layouts_of(operation);
  return mapped(sampled_indices(in), [&](const Ints& index) {
    const std::vector<Terms> terms = terms_of(operation, in, index);
    const int64_t place = place_of(index, in.y);
    Sum sum;
    if (const auto* attention = std::get_if<Attention>(&operation.work))
      sum = attended(*attention, terms, operands, index);
    else
      for (const Terms& some : terms) sum.add(some, operands);
    if (operation.epilogue.adds_bias) sum.add(operands.bias.value(index[1]));
    if (operation.epilogue.adds_residual) sum.add(operands.residual.value(place));
    return Sample{place, operation.epilogue.applies_relu ? larger(sum.value, 0.0) : sum.value, std::sqrt(sum.squares)};
  });
}

}  // namespace nncv::cuda
