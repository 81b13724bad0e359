// Cuts a convolution into smaller ones, for threads to share.
#pragma once

#include "graph/model.h"
#include "runner/cpu/runtime/threads.h"

namespace nncv::cpu {

/// Some samples' rows of a result, and the rows of the input and the padding that they need.
struct Piece {
  Share samples, rows, input_rows;
  int64_t pad_before, pad_after;
};

/// Cuts along the batch, and a small batch along its rows too. The cut goes by the multiply-adds and not by the
/// threads, whose number must not change a result. `pad_after` is that of all rows.
std::vector<Piece> pieces_of(const Node& node, int64_t pad_after, int64_t multiply_adds);

}  // namespace nncv::cpu
