#pragma once

#include "graph/model.h"

namespace nncv::ops {

/// The positions of Attention's inputs.
enum AttentionInput : int64_t { queries, keys, values, mask, past_keys, past_values, key_counts };

/// What Attention multiplies its scores by.
double score_scale(const AttributeReader& attributes, int64_t head_size);

/// Whether an Attention has heads on an axis of their own, no past, no key counts and one result. Every other can be
/// decomposed to that.
bool is_plain_attention(const Node& node);

}  // namespace nncv::ops
