#include "graph/ops/attention.h"

#include "reference/families.h"
#include "reference/indexing.h"
#include "reference/matrix.h"

namespace nncv::reference {
namespace {

/// An input as [batch, heads, length, size].
Tensor with_head_axis(const Call& call, int64_t k, std::string_view head_count) {
  const Tensor& x = call.input(k);
  if (x.rank() == 4) return x;
  const int64_t heads = call.integer(head_count);
  return x.reshaped(concat(first(x.extents(), 2), {heads, x.extents()[2] / heads})).transposed({0, 2, 1, 3});
}

void set_from_heads(Call& call, const Ints& extents, const Reals& y) {
  const Tensor result = Tensor::of(call.dtype(), extents, y);
  call.set_output(0, call.input(0).rank() == 4 ? result : result.transposed({0, 2, 1, 3}).reshaped(call.extents()));
}

/// What is added to each score. Keys that a short mask does not reach are left out.
Reals score_biases(const Call& call, const Ints& extents) {
  const int64_t length = extents[3],
                past = call.has_input(ops::past_keys) ? call.input(ops::past_keys).extents()[2] : 0;
  const Tensor mask = call.has_input(ops::mask) ? call.input(ops::mask) : Tensor(DType::float32, {length});
  const int64_t reach = mask.extents().back();
  const Reals given = mask.broadcast(replaced(extents, 3, reach)).reals();
  const Reals counts = call.reals_or(ops::key_counts, extents[0], HUGE_VAL);
  const bool is_causal = call.flag("is_causal");

  Reals biases(product(extents), -HUGE_VAL);
  for (int64_t row = 0; row < product(first(extents, 3)); ++row) {
    const int64_t seen = is_causal ? std::min(reach, past + (row % extents[2]) + 1) : reach;
    for (int64_t key = 0; key < seen && static_cast<double>(key) < counts[row / extents[2] / extents[1]]; ++key) {
      const double entry = given[(row * reach) + key];
      biases[(row * length) + key] = mask.dtype() == DType::boolean ? std::log(entry) : entry;
    }
  }
  return biases;
}

// A query that may see no key gets no weights, as in PyTorch and ONNX Runtime.
void weigh(Reals& scores, const Reals& biases, const Ints& extents) {
  for_each_lane(extents, {3}, [&](Lane lane) {
    const bool is_blind = std::ranges::all_of(lane, [&](int64_t k) { return biases[k] == -HUGE_VAL; });
    double greatest = -HUGE_VAL, sum = 0;
    for (const int64_t k : lane) greatest = greater_of(greatest, scores[k]);
    for (const int64_t k : lane) sum += scores[k] = std::exp(scores[k] - greatest);
    for (const int64_t k : lane) scores[k] = is_blind ? 0 : scores[k] / sum;
  });
}

void attend(Call& call) {
  const Tensor q = with_head_axis(call, ops::queries, "q_num_heads");
  const auto present = [&](int64_t k, int64_t past) {
    const Tensor x = with_head_axis(call, k, "kv_num_heads");
    const Tensor all = call.has_input(past) ? concatenated({call.input(past), x}, 2) : x;
    call.set_output(k, all);
    const int64_t heads = q.extents()[1];
    return gathered(all, 1, mapped(iota(0, heads), [&](int64_t head) { return head * x.extents()[1] / heads; }));
  };
  const Tensor k = present(ops::keys, ops::past_keys), v = present(ops::values, ops::past_values);

  const Ints extents = replaced(q.extents(), 3, k.extents()[2]);
  Reals scores = matrix_product<double>(q, k.transposed({0, 1, 3, 2}), extents);
  const auto show = [&](int64_t stage) {
    if (call.integer("qk_matmul_output_mode") == stage) call.set_values(3, scores);
  };
  const double scale = ops::score_scale(call, q.extents()[3]), cap = call.real("softcap");
  for (double& score : scores) score *= scale;
  show(0);
  for (double& score : scores) score = cap > 0 ? cap * std::tanh(score / cap) : score;
  show(1);
  const Reals biases = score_biases(call, extents);
  std::ranges::transform(scores, biases, scores.begin(), std::plus{});
  // A huge bias swallows the score, and what is left of it is the same in every runtime.
  if (call.dtype() != DType::float64) scores = Tensor::of(DType::float32, extents, scores).reals();
  show(2);
  weigh(scores, biases, extents);
  show(3);

  const Ints result = replaced(extents, 3, v.extents()[3]);
  set_from_heads(call, result, matrix_product<double>(Tensor::of(DType::float64, extents, scores), v, result));
}

void rotate(Call& call) {
  const Tensor x = with_head_axis(call, 0, "num_heads");
  const auto table = [&](int64_t k) {
    return (call.has_input(3) ? gathered(call.input(k), 0, call.input(3).integers()) : call.input(k)).reals();
  };
  const Reals cosines = table(1), sines = table(2);
  const int64_t heads = x.extents()[1], length = x.extents()[2], size = x.extents()[3];
  const int64_t pairs = call.input(1).extents().back();
  const bool is_interleaved = call.flag("interleaved");

  Reals y = x.reals();
  for (int64_t row = 0; row * size < x.count(); ++row) {
    for (int64_t pair = 0; pair < pairs; ++pair) {
      const int64_t angle = ((((row / length / heads) * length) + (row % length)) * pairs) + pair;
      double& real = y[(row * size) + (is_interleaved ? 2 * pair : pair)];
      double& imaginary = y[(row * size) + (is_interleaved ? (2 * pair) + 1 : pairs + pair)];
      std::tie(real, imaginary) = std::pair((cosines[angle] * real) - (sines[angle] * imaginary),
                                            (sines[angle] * real) + (cosines[angle] * imaginary));
    }
  }
  set_from_heads(call, x.extents(), y);
}

}  // namespace

Kernels attention() { return {{"Attention", attend}, {"RotaryEmbedding", rotate}}; }

}  // namespace nncv::reference
