// The convolutions of floats that nncv's own kernels leave to oneDNN.
#include "graph/ops/window.h"
#include "runner/cpu/compiler.h"
#include "runner/cpu/onednn/pieces.h"
#include "runner/cpu/runtime/threads.h"
#include "runner/onednn/library.h"

namespace nncv::cpu {
namespace {

onednn::Operand weight_of(const Node& node) {
  const Ints stored = node.inputs[1].extents();
  const int64_t groups = AttributeReader(node.attributes).integer("group");
  const Ints grouped = concat({groups, stored[0] / groups}, drop(stored, 1));
  Ints axes = row_major(std::ssize(grouped));
  if (node.op == "ConvTranspose") std::swap(axes[1], axes[2]);
  axes = drop(axes, groups == 1 ? 1 : 0);
  return {picked(grouped, axes), picked(strides_of(grouped), axes)};
}

onednn::Convolution convolution_for(const Node& node, const Piece& piece, const Ints& pads_after) {
  const ops::Window window{AttributeReader(node.attributes)};
  const auto image = [&](const Value& value, const Share& rows) -> onednn::Operand {
    const Ints extents = replaced(replaced(value.extents(), 0, piece.samples.size()), 2, rows.size());
    return {extents, Layout::dense(extents, channels_last(value.rank())).strides};
  };
  return {.is_transposed = node.op == "ConvTranspose",
          .has_bias = static_cast<bool>(node.input(2)),
          .lays_weight_out = node.inputs[1].is_weight(),
          .x = image(node.inputs[0], piece.input_rows),
          .weight = weight_of(node),
          .y = image(node.outputs[0], piece.rows),
          .strides = window.strides,
          .dilations = window.dilations,
          .pads_before = replaced(window.pads_before(), 0, piece.pad_before),
          .pads_after = replaced(pads_after, 0, piece.pad_after)};
}

View weight_for(Compiler& compiler, const Node& node, const onednn::Primitive& primitive) {
  const Value& weight = node.inputs[1];
  if (!weight.is_weight()) return compiler.dense(weight);
  const Ints recipe = concat(concat({onednn_layout}, primitive.weight_layout), weight_of(node).strides);
  return compiler.program().laid_out(
      compiler.view(weight), recipe, DType::uint8, {primitive.weight_bytes},
      [&](char* elements) { primitive.lay_out(weight.known()->data<float>(), elements); });
}

struct PieceCall {
  std::shared_ptr<const onednn::Primitive> primitive;
  View x = {}, weight = {}, y = {};
};

bool convolve_with_onednn(Compiler& compiler, const Node& node) {
  const bool is_transposed = node.op == "ConvTranspose";
  const Value x = node.inputs[0], y = node.outputs[0];
  if (x.rank() > 5) return false;
  const AttributeReader attributes(node.attributes);
  Ints after = ops::Window(attributes).pads_after();
  if (is_transposed) std::ranges::transform(after, attributes.integers("output_padding"), after.begin(), std::minus{});
  const int64_t cost = product((is_transposed ? x : y).extents()) * product(drop(node.inputs[1].extents(), 1));
  const std::vector<Piece> pieces = pieces_of(node, after[0], cost);

  // Choosing a kernel takes a millisecond, and most pieces have one form.
  std::map<Ints, PieceCall> by_form;
  std::vector<PieceCall> calls;
  for (const Piece& piece : pieces) {
    const Ints form = {piece.samples.size(), piece.rows.size(), piece.input_rows.size(), piece.pad_before,
                       piece.pad_after};
    if (!by_form.contains(form)) by_form[form] = {onednn::library().convolution(convolution_for(node, piece, after))};
    if (!calls.emplace_back(by_form[form]).primitive) return false;
  }

  const Ints order = channels_last(x.rank());
  const View input = compiler.dense(x, order), output = compiler.output(y, order);
  const auto bias = node.input(2) ? std::optional(compiler.dense(node.input(2))) : std::nullopt;
  Views views = {input, output, bias.value_or(input)};
  int64_t scratch_bytes = 0;
  for (auto [call, piece] : std::views::zip(calls, pieces)) {
    const auto part_of = [&](const View& image, const Share& rows) {
      return image.sliced(0, piece.samples.begin, piece.samples.size()).sliced(2, rows.begin, rows.size());
    };
    call.x = part_of(input, piece.input_rows);
    call.y = part_of(output, piece.rows);
    call.weight = views.emplace_back(weight_for(compiler, node, *call.primitive));
    scratch_bytes = std::max(scratch_bytes, call.primitive->scratch_bytes);
  }
  const Views scratch =
      compiler.program().allocate_scratch(std::min(std::ssize(calls), threads_for(cost)), {(scratch_bytes / 4) + 1});
  compiler.add_step(calls[0].primitive->name, concat(views, scratch), [=] {
    for_each_of(std::ssize(calls), std::min(std::ssize(scratch), threads_for(cost)), [&](int64_t part, int64_t piece) {
      const PieceCall& call = calls[piece];
      call.primitive->run(call.x.data(), call.weight.data(), bias ? bias->data() : nullptr, call.y.data(),
                          scratch[part].data());
    });
  });
  return true;
}

}  // namespace

Kernels onednn_convolutions() {
  return {
      {"Conv", convolve_with_onednn},
      {"ConvTranspose", convolve_with_onednn},
  };
}

}  // namespace nncv::cpu
