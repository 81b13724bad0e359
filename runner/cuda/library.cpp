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

}  // namespace

// A launch, and a read and a write at two terabytes a second.
double pass_milliseconds(int64_t bytes) { return 0.002 + (1e-9 * static_cast<double>(bytes)); }

void add_routine(Compiler& compiler, const Operation& operation, const Routine& routine, Views views) {
  views.push_back(
      routine.workspace_bytes > 0 ? compiler.program().allocate(DType::uint8, {routine.workspace_bytes}, {0}) : View());
  compiler.add_step(
      std::holds_alternative<Product>(operation.work) ? "cublas" : "cudnn", views, [views, run = routine.run] {
        const auto address = [&](size_t k) { return views[k].buffer != nullptr ? views[k].address() : 0; };
        run({address(0), address(1), address(2), address(3), address(4), address(5)});
      });
}

void call_library(Compiler& compiler, const LibraryCall& call, const Links& links, const View& result) {
  const View& y = call.y;
  auto fusion = call.bias_axis && !links.empty() ? fusion_of(links, y, *call.bias_axis) : std::nullopt;
  if (fusion && fusion->bias && !call.takes_bias) fusion.reset();
  std::vector<Tuner::Option> options;
  for (const Way& way : fusion ? call.ways : std::vector<Way>())
    options.emplace_back(way.operation, way.extra_milliseconds).operation.epilogue = fusion->epilogue;
  const double chain = links.empty() ? 0 : pass_milliseconds(y.count() * size_of(y.dtype));
  for (const Way& way : call.ways) options.emplace_back(way.operation, way.extra_milliseconds + chain);

  const Tuner::Choice choice = compiler.routine_among(options);
  const Way& way = call.ways[choice.option % call.ways.size()];
  const bool is_fused = fusion && choice.option < call.ways.size();
  const View bias =
      is_fused && fusion->bias ? compiler.packed(fusion->bias, row_major(fusion->bias.rank()), y.dtype) : View();
  const View residual = is_fused && fusion->residual ? compiler.packed(fusion->residual, y.order(), y.dtype) : View();
  add_routine(compiler, way.operation, choice.routine, {way.x(), call.weight, y, bias, residual});
  if (!is_fused && !links.empty()) launch_map(compiler, result, result, links);
}

}  // namespace nncv::cuda
