// Attention, and the embedding of positions that goes with it.
#include "graph/ops/attention.h"

#include <cmath>

#include "graph/ops/families.h"
#include "graph/ops/inference.h"
#include "graph/ops/op.h"

namespace nncv::ops {
namespace {

/// An input as [batch, heads, length, size], whether or not its heads have an axis of their own.
Shape by_head(Inference& in, int64_t k, std::string_view head_count) {
  if (in.rank(0) != 3) return in.shape(k, 4);
  const Shape& shape = in.shape(k, 3);
  const Dim heads = in.integer(head_count);
  in.expect_at_least(heads, 1, "there are {} heads");
  in.expect_divisible(shape[2], heads, "{} features do not form {} heads");
  return {shape[0], heads, shape[1], floor_div(shape[2], heads)};
}

void check_mask(Inference& in, const Shape& scores) {
  const Value given = in.input(mask);
  if (!given) return;
  if (given.dtype() != DType::boolean && !is_float(given.dtype()) && !is_integer(given.dtype()))
    fail(code::type_mismatch, "the mask is {}, but must hold booleans or numbers", given.dtype());
  if (!given.has_shape()) return;
  in.expect_at_least(given.rank(), 1, "the mask has rank {}, but needs at least {}");
  in.expect_at_least(scores[3], given.dim(-1), "there are {} keys, but the mask is for {}");
  in.expect_broadcasts_to(mask, replaced(scores, 3, given.dim(-1)), "the mask");
}

void attend(Inference& in) {
  if (static_cast<bool>(in.input(past_keys)) != static_cast<bool>(in.input(past_values)))
    fail(code::wrong_arity, "past keys and past values come only together");
  if (const int64_t stage = in.integer("qk_matmul_output_mode"); stage < 0 || stage > 3)
    fail(code::bad_attribute, "qk_matmul_output_mode is {}, but must be 0 to 3", stage);
  for (const int64_t k : {1, 2, 3}) in.set_shape(k, unknown_shape(4));
  in.set_shape(0, unknown_shape(in.rank(queries)));

  const Shape q = by_head(in, queries, "q_num_heads"), k = by_head(in, keys, "kv_num_heads"),
              v = by_head(in, values, "kv_num_heads");
  const Dim batch = in.expect_equal(q[0], k[0], "the queries have a batch of {}, but the keys of {}");
  in.expect_equal(q[3], k[3], "a query has {} features, but a key has {}");
  in.expect_at_least(k[1], 1, "the keys have {} heads");
  in.expect_divisible(q[1], k[1], "{} heads of queries cannot share {} heads of keys");
  for (const int64_t axis : {0, 1, 2})
    in.expect_equal(k[axis], v[axis], fmt::format("the keys {} do not go with the values {}", k, v));

  const Dim past = in.input(past_keys) ? in.shape(past_keys, 4)[2] : 0;
  in.expect_shape(past_keys, replaced(k, 2, past), "the past of the keys");
  in.expect_shape(past_values, replaced(v, 2, past), "the past of the values");
  in.expect_shape(key_counts, {batch}, "the list of key counts");
  const Shape scores = {batch, q[1], q[2], past + k[2]};
  check_mask(in, scores);

  in.set_shape(0, in.rank(queries) == 3 ? Shape{batch, q[2], q[1] * v[3]} : replaced(scores, 3, v[3]));
  in.set_shape(1, replaced(k, 2, scores[3]));
  in.set_shape(2, replaced(v, 2, scores[3]));
  in.set_shape(3, scores);
}

void rotate(Inference& in) {
  same_shape(in);
  const Shape x = by_head(in, 0, "num_heads");
  const Dim rotated = in.integer("rotary_embedding_dim") != 0 ? in.integer("rotary_embedding_dim") : x[3];
  in.expect_at_least(rotated, 0, "{} features cannot be rotated");
  in.expect_at_least(x[3], rotated, "a head has {} features, but {} are to be rotated");
  in.expect_divisible(rotated, 2, "{} features do not form groups of {}");
  const Dim pairs = floor_div(rotated, 2);
  in.expect_shape(3, {x[0], x[2]}, "the table of positions");
  in.expect_shape(1, in.input(3) ? Shape{in.shape(1, 2)[0], pairs} : Shape{x[0], x[2], pairs}, "the table of cosines");
  in.expect_shape(2, in.shape(1), "the table of sines");
}

Dim attention_multiply_adds(const Node& node) {
  const Dim length = node.inputs[keys].dim(-2) + (node.input(past_keys) ? node.inputs[past_keys].dim(2) : 0);
  return (product(node.inputs[queries].shape()) + product(node.outputs[0].shape())) * length;
}

}  // namespace

double score_scale(const AttributeReader& attributes, int64_t head_size) {
  return attributes.real("scale", 1 / std::sqrt(static_cast<double>(head_size)));
}

bool is_plain_attention(const Node& node) {
  return node.inputs[queries].rank() == 4 && std::ssize(node.inputs) <= past_keys && node.outputs.size() == 1;
}

Ops attention() {
  return {
      {"Attention",
       "float float float2 any? float? float2? int64? -> float float? float2? float?",
       attend,
       {{"is_causal", 0},
        {"kv_num_heads"},
        {"q_num_heads"},
        {"qk_matmul_output_mode", 0},
        {"scale"},
        {"softcap", 0.0},
        {"softmax_precision"}},
       Trait::weighs,
       mixes::all_but_first,
       attention_multiply_adds},
      {"RotaryEmbedding",
       "float float float int64? -> float",
       rotate,
       {{"interleaved", 0}, {"num_heads"}, {"rotary_embedding_dim", 0}},
       Trait::weighs,
       mixes::last_axis},
  };
}

}  // namespace nncv::ops
