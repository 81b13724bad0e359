#include "runner/cuda/library.h"

#include "passes/fuse/matcher.h"

namespace nncv::cuda {
namespace {

/// An epilogue, its operands, and the links that are left after it.
struct Fusion {
  Epilogue epilogue = {};
  Value bias = {}, residual = {};
  Links rest = {};
};

bool is_relu(const Link& link) {
  return link.function == Function::maximum && !link.reads_saved &&
         (link.operand ? number_in(link.operand) == 0 : link.constant == 0);
}

/// Takes a bias, a residual and a ReLU, or some of these in that order, from the first links.
Fusion fusion_of(const Links& links, const LibraryCall& call) {
  const View& y = call.y;
  Fusion fusion{.rest = links};
  for (const Link& link : call.bias_axis ? links : Links()) {
    if (link.saves || fusion.epilogue.applies_relu) break;
    const bool adds = link.function == Function::add && !fusion.residual;
    const Ints extents = adds ? last(concat(Ints(y.rank(), 1), link.operand.extents()), y.rank()) : Ints{};
    if (adds && call.takes_bias && !fusion.bias &&
        extents == replaced(Ints(y.rank(), 1), *call.bias_axis, y.extents[*call.bias_axis]))
      fusion.bias = link.operand;
    else if (adds && extents == y.extents && link.operand.rank() == y.rank())
      fusion.residual = link.operand;
    else if (is_relu(link))
      fusion.epilogue.applies_relu = true;
    else
      break;
    fusion.rest.erase(fusion.rest.begin());
  }
  fusion.epilogue.adds_bias = static_cast<bool>(fusion.bias);
  fusion.epilogue.adds_residual = static_cast<bool>(fusion.residual);
  return fusion;
}

double chain_milliseconds(const Links& links, const View& y) {
  constexpr double share_of_a_link = 0.2;
  return links.empty() ? 0
                       : pass_milliseconds(y.count() * size_of(y.dtype)) *
                             (1 + (share_of_a_link * static_cast<double>(links.size())));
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
  std::vector<Fusion> fusions = {fusion_of(links, call)};
  if (fusions[0].rest.size() < links.size()) fusions.push_back({.rest = links});
  std::vector<Tuner::Option> options;
  for (const Fusion& fusion : fusions)
    for (const Way& way : call.ways)
      options.emplace_back(way.operation, way.extra_milliseconds + chain_milliseconds(fusion.rest, y))
          .operation.epilogue = fusion.epilogue;

  const Tuner::Choice choice = compiler.routine_among(options);
  const Way& way = call.ways[choice.option % call.ways.size()];
  const Fusion& fusion = fusions[choice.option / call.ways.size()];
  const View bias = fusion.bias ? compiler.packed(fusion.bias, row_major(fusion.bias.rank()), y.dtype) : View();
  const View residual = fusion.residual ? compiler.packed(fusion.residual, y.order(), y.dtype) : View();
  add_routine(compiler, way.operation, choice.routine,
              {way.make_x ? way.make_x() : way.x, call.weight, y, bias, residual});
  if (!fusion.rest.empty()) launch_map(compiler, result, result, fusion.rest);
}

}  // namespace nncv::cuda
