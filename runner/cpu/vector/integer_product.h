// Products of unsigned bytes with signed ones. Their sums are exact on every processor.
#pragma once

#include "runner/cpu/vector/bytes.h"

namespace nncv::cpu::vector {

/// What becomes of a matrix of integer sums. Each table has an entry for each column, and can be read to whole vectors.
struct SumSink {
  enum class Kind : uint8_t { integers, floats, bytes };

  Kind kind;
  /// A sum starts as its offset, less the sum of its row times its weights' zero if there are such.
  const int32_t *offsets, *weight_zeros = nullptr, *row_sums = nullptr;
  /// Floats are sum * scale, and go to the sink. Bytes are sum * scale + shift, in steps of their coding.
  const float *scales, *shifts;
  Sink sink = {};
  Coding coding = {};
  uint8_t* y = nullptr;
  int64_t stride = 0;
};

/// How this processor's kernels add up products.
enum class ByteSums : uint8_t {
  /// Four at once, by VNNI.
  in_fours,
  /// Neighbours first, in 16 bits, which is exact only for weights whose sum is at most 128.
  in_pairs,
  widened
};
ByteSums byte_sums();

/// Weights in `Panels` of words with four bytes each.
struct BytePanels {
  const int32_t* words;
  /// What `order_rows` gives for each panel. It may be null unless sums go in pairs and a pair can saturate.
  const int32_t* row_orders = nullptr;
};

/// Writes how many of a panel's rows of words are safe to sum in pairs, then their numbers, then those of the others.
void order_rows(const int32_t* panel, int64_t depth, int64_t width, int32_t* order);

/// Each offset is that of four neighbouring bytes in a row.
void multiply_bytes(Rows<uint8_t> rows, Offsets offsets, BytePanels panels, int64_t columns, const SumSink& sink);

/// For sums that were made elsewhere, in rows that can be read to whole vectors.
void put_sums(const int32_t* sums, int64_t stride, int64_t rows, int64_t columns, const SumSink& sink);

/// The sum for column k is that of rows[row][offset + k] * weights[tap * stride + k], whose weights fit 16 bits.
void weigh_bytes(Rows<uint8_t> rows, Offsets offsets, const int32_t* weights, int64_t stride, int64_t columns,
                 const SumSink& sink);

}  // namespace nncv::cpu::vector
