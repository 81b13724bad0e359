#include "runner/cuda/library.h"

namespace nncv::cuda {
namespace {

/// An epilogue, and its operands.
struct Fusion {
  Epilogue epilogue = {};
  Value bias = {}, residual = {};
};

/// Nothing unless the links are a bias, a residual and a ReLU, or some of these in that order.
std::optional<Fusion> fusion_of(const Links& links, const View& y, int64_t bias_axis) {
  const Ints bias_extents = replaced(Ints(y.rank(), 1), bias_axis, y.extents[bias_axis]);
  Fusion fusion;
  for (const Link& link : links) {
    if (link.saves || fusion.epilogue.applies_relu) return std::nullopt;
    const bool adds = link.function == Function::add && !fusion.residual;
    const Ints extents = adds ? last(concat(Ints(y.rank(), 1), link.operand.extents()), y.rank()) : Ints{};
    if (adds && !fusion.bias && extents == bias_extents)
      fusion.bias = link.operand;
    else if (adds && extents == y.extents && link.operand.rank() == y.rank())
      fusion.residual = link.operand;
    else if (link.function == Function::maximum && !link.operand && link.constant == 0)
      fusion.epilogue.applies_relu = true;
    else
      return std::nullopt;
  }
  fusion.epilogue.adds_bias = static_cast<bool>(fusion.bias);
  fusion.epilogue.adds_residual = static_cast<bool>(fusion.residual);
  return fusion;
}

/// Roughly what a chain over a tensor costs: a launch, and a read and a write at a terabyte a second.
double pass_milliseconds(const View& y) { return 0.002 + (2e-9 * static_cast<double>(y.count() * size_of(y.dtype))); }

void add_call(Compiler& compiler, const LibraryCall& call, const Routine& routine, const Fusion& fusion) {
  const View& y = call.y;
  const View bias = fusion.bias ? compiler.packed(fusion.bias, row_major(fusion.bias.rank()), y.dtype) : View();
  const View residual = fusion.residual ? compiler.packed(fusion.residual, y.order(), y.dtype) : View();
  const View workspace =
      routine.workspace_bytes > 0 ? compiler.program().allocate(DType::uint8, {routine.workspace_bytes}, {0}) : View();
  const Views views = {call.x, call.weight, y, bias, residual, workspace};
  compiler.add_step(routine.name, views, [views, run = routine.run] {
    const auto address = [&](size_t k) { return views[k].buffer != nullptr ? views[k].address() : 0; };
    run({address(0), address(1), address(2), address(3), address(4), address(5)});
  });
}

}  // namespace

bool call_library(Compiler& compiler, const LibraryCall& call, const Links& links, const View& result) {
  const std::optional<Routine> bare = call.prepare({});
  const auto fusion = call.bias_axis && !links.empty() ? fusion_of(links, call.y, *call.bias_axis) : std::nullopt;
  const auto fused = fusion ? call.prepare(fusion->epilogue) : std::nullopt;
  if (fused && (!bare || fused->milliseconds <= bare->milliseconds + pass_milliseconds(call.y))) {
    add_call(compiler, call, *fused, *fusion);
    return true;
  }
  if (!bare) return false;
  add_call(compiler, call, *bare, {});
  if (!links.empty()) launch_map(compiler, result, result, links);
  return true;
}

}  // namespace nncv::cuda
