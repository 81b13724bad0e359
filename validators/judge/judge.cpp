#include "validators/judge/judge.h"

#include <ranges>

#include "formats/io/process.h"
#include "formats/tensors/tensor_files.h"

namespace nncv {
namespace {

constexpr std::string_view script =
#include "validators/judge/frameworks.py.inc"
    ;

Verdict lacking(std::string reason) {
  return {.obstacle = Diagnostic{Severity::error, code::not_verified, std::move(reason)}};
}

// Frameworks differ on empty inputs, and on what becomes of NaN.
bool is_unfair(const Probe& probe) {
  return std::ranges::any_of(probe.inputs, [](const Datum& input) {
    const Tensor& tensor = input.tensor();
    return tensor.count() == 0 || (is_float(tensor.dtype()) &&
                                   std::ranges::any_of(tensor.reals(), [](double value) { return std::isnan(value); }));
  });
}

}  // namespace

Verdict Judge::verdict_on(const Path& file, const Values& inputs, Subject& source, const Values& outputs,
                          std::vector<Probe> probes, Tolerance tolerance) const {
  if (has_trait(source.graph(), Trait::draws)) return lacking(fmt::format("{} draws other random numbers", framework));
  if (!std::ranges::all_of(concat(inputs, outputs), [](const Value& port) { return port.type().is_tensor(); }))
    return lacking("--judge takes only tensors as inputs and outputs");
  if (!std::ranges::all_of(probes, is_unfair)) std::erase_if(probes, is_unfair);
  // Kernels flush what is next to nothing, or give it a floor, as Paddle's softmax does.
  tolerance.least_atol = 1e-20;

  const Staging scratch(std::filesystem::temp_directory_path() / "nncv-judge.py");
  const Path folder = scratch.path().parent_path();
  write_file(scratch.path(), {script});
  for (const auto& [k, probe] : std::views::enumerate(probes)) {
    const Data fed = mapped(iota(0, std::ssize(inputs)),
                            [&](int64_t m) -> Datum { return probe.inputs[m].tensor().cast(inputs[m].dtype()); });
    write_tensor_files(folder / fmt::format("{}.npz", k), inputs, fed);
  }
  const auto failure = failure_of({python, scratch.path(), std::string(framework), file, folder}, folder / "log");
  const std::string reason = exists(folder / "failure") ? text_of(folder / "failure") : failure.value_or("");
  if (!exists(folder / "version") && !is_asked_for)
    return lacking(
        fmt::format("{} cannot import {}, and --judge names no other Python ({:.200})", python, framework, reason));
  if (!exists(folder / "version")) fail(code::usage, "{} cannot import {}: {}", python, framework, reason);

  int64_t next = 0;
  const auto replay = [&](const Data&, const Contender::Run&) {
    const Path result = folder / fmt::format("{}.out.npz", next++);
    if (!exists(result)) fail(code::bad_value, "{:.500}", reason);
    return mapped(read_tensor_files(result, {}, "output"), &NamedDatum::datum);
  };
  const std::string name = fmt::format("{} {}", framework, text_of(folder / "version"));
  Checker checker({"the source", &source}, {"the result", nullptr, replay}, outputs, tolerance,
                  "{} in the framework and {} in the source");
  for (const Probe& probe : probes) checker.try_again(probe);
  Verdict verdict = checker.verdict();
  verdict.basis = verdict.differs() ? fmt::format("in {}, {}", name, verdict.basis)
                                    : fmt::format("in {} on {}", name, probes.size());
  return verdict;
}

}  // namespace nncv
