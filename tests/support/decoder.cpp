#include "tests/support/decoder.h"

namespace nncv::test {

std::string decoder_text() {
  return R"((int64[B,S] input_ids, int64[B,S] position_ids, int64[B,T] attention_mask,
             float[B,1,P,2] "past_key_values.0.key", float[B,1,P,2] "past_key_values.0.value")
            => (logits, "present.0.key", "present.0.value")
    <float[5,2] table = {1, 0, 0.3, 1, -1, 0.5, -0.4, -1, 0.8, -0.7}, float[2] rates = {0.9, 2.3},
     float[2,5] head = {0.2, 1, -1, 0.4, -0.5, -1, 0.1, 0.6, 1, -0.3}, int64[1] one = {1}, int64[1] two = {2},
     int64 zero = {0}, int64 step = {1}, float open = {0}, float shut = {-1e9}, float half = {0.5}> {
  tokens = Gather(table, input_ids)
  places = Unsqueeze(position_ids, two)  times = Cast<to = 1>(places)  angles = Mul(times, rates)  waves = Sin(angles)
  x = Add(tokens, waves)  q = Unsqueeze(x, one)  v = Neg(q)
  keys = Concat<axis = 2>("past_key_values.0.key", q)
  values = Concat<axis = 2>("past_key_values.0.value", v)
  sizes = Shape(attention_mask)  total = Gather(sizes, step)  columns = Range(zero, total, step)
  seen = LessOrEqual(columns, places)  bias = Where(seen, open, shut)  mask = Unsqueeze(bias, one)
  turned = Transpose<perm = [0, 1, 3, 2]>(keys)  products = MatMul(q, turned)  scaled = Mul(products, half)
  scores = Add(scaled, mask)  weights = Softmax(scores)  mixed = MatMul(weights, values)
  flat = Squeeze(mixed, one)  y = Add(flat, x)  logits = MatMul(y, head)
  "present.0.key" = Identity(keys)
  "present.0.value" = Identity(values)
})";
}

}  // namespace nncv::test
