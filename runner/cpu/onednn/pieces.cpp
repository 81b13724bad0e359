#include "runner/cpu/onednn/pieces.h"

#include <bit>

#include "graph/ops/window.h"
#include "runner/cpu/runtime/memory.h"

namespace nncv::cpu {
namespace {

Piece band_of(const Node& node, const ops::Window& window, const Share& sample, const Share& rows) {
  const int64_t stride = window.strides[0], span = window.span(0), pad = window.pads_before()[0];
  const int64_t height = node.inputs[0].extents()[2];
  if (node.op == "ConvTranspose") {
    const Share read(std::max<int64_t>(rows.begin + pad - span + 1, 0) / stride,
                     std::min(((rows.end - 1 + pad) / stride) + 1, height));
    const int64_t before = rows.begin + pad - (read.begin * stride);
    return {sample, rows, read, before, ((read.size() - 1) * stride) + span - before - rows.size()};
  }
  const Share reach((rows.begin * stride) - pad, ((rows.end - 1) * stride) - pad + span);
  const Share read(std::max<int64_t>(reach.begin, 0), std::min(reach.end, height));
  return {sample, rows, read, read.begin - reach.begin, reach.end - read.end};
}

}  // namespace

std::vector<Piece> pieces_of(const Node& node, int64_t pad_after, int64_t multiply_adds) {
  constexpr int64_t least_multiply_adds = 1 << 18, most_pieces = 8;
  const int64_t wanted =
      std::bit_floor<uint64_t>(std::clamp<int64_t>(multiply_adds / least_multiply_adds, 1, most_pieces));
  const ops::Window window{AttributeReader(node.attributes)};
  const int64_t batch = node.outputs[0].extents()[0], height = node.outputs[0].extents()[2];
  if (const int64_t bands = std::min(units_in(wanted, batch), height); bands > 1) {
    const auto pieces = mapped(iota(0, batch * bands), [&](int64_t k) {
      return band_of(node, window, Share(k / bands, (k / bands) + 1), Share(height, k % bands, bands));
    });
    const auto is_sound = [](const Piece& band) { return band.input_rows.size() > 0 && band.pad_before >= 0; };
    if (std::ranges::all_of(pieces, is_sound)) return pieces;
  }
  const int64_t parts = std::min(wanted, batch);
  const Share input_rows(0, node.inputs[0].extents()[2]);
  return mapped(iota(0, parts), [&](int64_t part) {
    return Piece{Share(batch, part, parts), Share(0, height), input_rows, window.pads_before()[0], pad_after};
  });
}

}  // namespace nncv::cpu
