// Rearrangements that strides cannot describe.
#include "graph/ops/op.h"
#include "reference/call.h"
#include "reference/reference.h"
#include "runner/cpu/compiler.h"

namespace nncv::cpu {
namespace {

/// Neighbouring elements of a result that come from evenly spaced ones of one source.
struct Run {
  int64_t source, offset, step, length;
};

// A position says which of at most two sources an element comes from, and where in that it lies.
constexpr int64_t source_count = 2;

std::vector<Run> runs_of(const Ints& positions) {
  std::vector<Run> runs;
  for (const int64_t position : positions) {
    const int64_t source = position % source_count, offset = position / source_count;
    Run* open = !runs.empty() && runs.back().source == source ? &runs.back() : nullptr;
    if (open != nullptr && open->length == 1) open->step = offset - open->offset;
    if (open != nullptr && offset == open->offset + (open->length * open->step))
      ++open->length;
    else
      runs.emplace_back(source, offset, 1, 1);
  }
  return runs;
}

/// Where the indices are constant, running the reference once on the elements' positions shows where each goes.
bool rearrange(Compiler& compiler, const Node& node) {
  // Larger tables would cost more to make than they save.
  constexpr int64_t most_elements = 1 << 20;
  const Signature& signature = find_op(node.op)->signature;
  const AttributeReader attributes(node.attributes);
  if (attributes.text("reduction", "none") != "none" || attributes.text("mode", "") == "constant") return false;
  if (std::max(product(node.inputs[0].extents()), product(node.outputs[0].extents())) > most_elements) return false;
  for (int64_t k = 0; k < std::ssize(node.inputs); ++k)
    if (node.inputs[k] && !signature.shares_output_type(k) && node.inputs[k].known() == nullptr) return false;

  Views sources;
  Data operands(node.inputs.size());
  for (int64_t k = 0; k < std::ssize(node.inputs); ++k) {
    if (!node.inputs[k]) continue;
    if (signature.shares_output_type(k)) {
      const View& source = sources.emplace_back(compiler.view(node.inputs[k]));
      const Ints strides = mapped(source.strides, [](int64_t stride) { return stride * source_count; });
      const int64_t start = (source.start * source_count) + std::ssize(sources) - 1;
      operands[k] = Tensor::of(DType::int64, source.extents, strided_positions(source.extents, strides, start));
    } else {
      operands[k] = *node.inputs[k].known();
    }
  }
  const Tensor positions = reference::interpret(node, operands)[0].tensor();
  const Ints order = sources[0].rank() == positions.rank() ? sources[0].order() : row_major(positions.rank());
  const View y = compiler.output(node.outputs[0], order);
  compiler.add_step("copy", concat(sources, {y}), [sources, y, runs = runs_of(positions.transposed(order).integers())] {
    float* to = y.data();
    for (const auto [source, offset, step, length] : runs) {
      const float* from = reinterpret_cast<const float*>(sources[source].buffer->address) + offset;
      if (step == 1)
        std::copy_n(from, length, to);
      else
        for (int64_t k = 0; k < length; ++k) to[k] = from[k * step];
      to += length;
    }
  });
  return true;
}

bool gather(Compiler& compiler, const Node& node) {
  const int64_t axis = AttributeReader(node.attributes).integer("axis"), size = node.inputs[0].extents()[axis];
  const View x = compiler.dense(node.inputs[0]), indices = compiler.dense(node.inputs[1]),
             y = compiler.output(node.outputs[0]);
  const int64_t rows = product(first(x.extents, axis)), count = indices.count(),
                width = x.strides[axis] * size_of(x.dtype);
  // A stored table is only copied from, so it may stay unaligned, and most of it unread.
  compiler.add_step("copy", x.buffer->is_constant ? Views{indices, y} : Views{x, indices, y}, [=] {
    const char* from = x.data<char>();
    char* to = y.data<char>();
    for (int64_t k = 0; k < count; ++k) {
      const int64_t index = reference::checked_index(
          indices.dtype == DType::int32 ? indices.data<int32_t>()[k] : indices.data<int64_t>()[k], size);
      for (int64_t row = 0; row < rows; ++row)
        std::copy_n(from + (((row * size) + index) * width), width, to + (((row * count) + k) * width));
    }
  });
  return true;
}

}  // namespace

Kernels indexing() {
  Kernels kernels;
  for (const auto* name :
       {"Gather", "GatherElements", "GatherND", "Pad", "ScatterElements", "ScatterND", "SpaceToDepth", "Tile"})
    kernels.emplace_back(name, rearrange);
  kernels.emplace_back("Gather", gather, true);
  return kernels;
}

}  // namespace nncv::cpu
