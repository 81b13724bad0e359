// Ops that rescale elements by the statistics of a group of them.
#include "graph/ops/families.h"

namespace nncv::ops {
namespace {

void along_axis(Inference& in) {
  same_shape(in);
  in.axis("axis", in.rank(0));
}

// Every input after the first has one value for each channel.
void per_channel(Inference& in) {
  same_shape(in);
  in.expect_at_least(in.rank(0), 2, "the input has rank {}, but needs at least {}");
  constexpr std::array names{"the scale", "the bias", "the mean", "the variance"};
  for (int64_t k = 1; k < in.input_count(); ++k) in.expect_shape(k, {in.shape(0)[1]}, names[k - 1]);
}

void batch_normalization(Inference& in) {
  if (in.output_count() > 1 && !in.flag("training_mode"))
    fail(code::wrong_arity, "only training mode gives running statistics");
  for (const int64_t k : {1, 2}) in.set_type(k, in.input(3).type());
  per_channel(in);
}

void group_normalization(Inference& in) {
  per_channel(in);
  in.expect_at_least(in.integer("num_groups"), 1, "there are {} groups");
  in.expect_divisible(in.shape(0)[1], in.integer("num_groups"), "{} channels do not form {} groups");
}

void layer_normalization(Inference& in) {
  for (const int64_t k : {1, 2}) in.set_dtype(k, dtype_numbered(in.integer("stash_type")));
  along_axis(in);
  in.expect_broadcasts_to(1, in.shape(0), "the scale");
  in.expect_broadcasts_to(2, in.shape(0), "the bias");
  const int64_t axis = in.integer("axis");
  for (const int64_t k : {1, 2}) in.set_shape(k, concat(first(in.shape(0), axis), Shape(in.rank(0) - axis, 1)));
}

void local_response(Inference& in) {
  in.expect_at_least(in.integer("size"), 1, "the window spans {} channels");
  per_channel(in);
}

Ints axes_of_statistics(const Node& node) {
  return AttributeReader(node.attributes).flag("training_mode") ? mixes::all_axes(node) : Ints{};
}

Ints trailing_axes(const Node& node) { return drop(mixes::all_axes(node), mixes::its_axis(node).at(0)); }

}  // namespace

Ops normalization() {
  const Attribute epsilon{"epsilon", 1e-5F}, stash_type{"stash_type", 1};
  return {
      {"Softmax", "float -> float", along_axis, {{"axis", -1}}, Trait::none, mixes::its_axis},
      {"LogSoftmax", "float -> float", along_axis, {{"axis", -1}}, Trait::approximates, mixes::its_axis},
      {"Hardmax", "float -> float", along_axis, {{"axis", -1}}, Trait::exact, mixes::its_axis},
      {"LpNormalization", "float -> float", along_axis, {{"axis", -1}, {"p", 2}}, Trait::weighs, mixes::its_axis},
      {"BatchNormalization",
       "float float2 float2 float3 float3 -> float float3? float3?",
       batch_normalization,
       {epsilon, {"momentum", 0.9F}, {"training_mode", 0}},
       Trait::weighs,
       axes_of_statistics},
      {"InstanceNormalization",
       "float float float -> float",
       per_channel,
       {epsilon},
       Trait::weighs,
       mixes::all_but_first},
      {"GroupNormalization",
       "float float float -> float",
       group_normalization,
       {epsilon, stash_type, {"num_groups"}},
       Trait::weighs,
       mixes::all_but_first},
      {"LayerNormalization",
       "float float float? -> float _? _?",
       layer_normalization,
       {epsilon, stash_type, {"axis", -1}},
       Trait::weighs,
       trailing_axes},
      {"RMSNormalization",
       "float float2 -> float2",
       layer_normalization,
       {epsilon, stash_type, {"axis", -1}},
       Trait::weighs,
       trailing_axes},
      {"LRN",
       "float -> float",
       local_response,
       {{"alpha", 1e-4F}, {"beta", 0.75}, {"bias", 1.0}, {"size"}},
       Trait::none,
       mixes::all_but_first},
  };
}

}  // namespace nncv::ops
