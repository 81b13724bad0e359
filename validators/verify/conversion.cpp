#include "validators/verify/conversion.h"

#include "converters/lower.h"
#include "converters/model_files.h"
#include "converters/optional_inputs.h"
#include "validators/diff/diff.h"
#include "validators/judge/judge.h"

namespace nncv {
namespace {

Model read_back(const Path& path) {
  Model model = read_model(path);
  expose_optional_inputs(model, optional_input_names(model));
  return model;
}

}  // namespace

Verdict verify_file(const WrittenFile& file, Subject& source, const Model& model, const GivenInputs& given,
                    uint64_t seed, const Tolerance& tolerance) {
  Contender result{"the result", nullptr};
  Model written;
  std::optional<Subject> subject;
  // The source is then only run to find the inputs that tell.
  const bool needs_framework = file.writing.build == nullptr && file.writing.ops != nullptr;
  const std::string python = file.judge.empty() && needs_framework ? "python3" : file.judge;
  if (needs_framework) {
    written.graph = file.interface;
    result.subject = &source;
  } else if (file.writing.build == nullptr) {
    written = read_back(file.path);
    result.subject = &subject.emplace(written, lower(written), RunOptions());
  } else if (const auto program = file.writing.build(file.path, file.interface)) {
    result.through = [run = *program](const Data& inputs, const Contender::Run&) { return run(inputs); };
  } else {
    return {.obstacle = Diagnostic{Severity::error, code::not_verified, program.error()}};
  }

  source.guess_ranks(given);
  const Values& outputs = source.graph().outputs.empty() ? model.graph.outputs : source.graph().outputs;
  Checker checker({"the source", &source}, result, outputs, tolerance, "{} in the result and {} in the source");
  Prober prober(source.graph(), given, seed, stated_sizes(model));
  std::vector<Probe> probes;
  if (!python.empty()) checker.listener = [&](const Probe& probe) { probes.push_back(probe); };
  checker.try_probes(prober, conversion_effort);
  Verdict verdict = checker.verdict();
  if (python.empty() || verdict.differs() || verdict.obstacle) return verdict;

  const Judge judge{python, file.writing.framework, !file.judge.empty()};
  Verdict real = judge.verdict_on(file.path, written.graph.inputs, source, outputs, std::move(probes), tolerance);
  if (real.differs() || real.obstacle) return real;
  if (needs_framework) {
    real.basis = fmt::format("{} inputs", real.basis);
    return real;
  }
  verdict.basis += fmt::format("; and {} of them", real.basis);
  return verdict;
}

bool is_faithful_copy(const Path& copy, const Model& source) {
  return !diff(source, read_back(copy), {.ignored = {"interface", "values"}}).differs();
}

void expect_verified(const Verdict& verdict) {
  throw_errors(mapped(verdict.differences, [&](Diagnostic found) {
    found.message = fmt::format("{}, {}", verdict.basis, found.message);
    return found;
  }));
  if (verdict.obstacle)
    throw Error({{Severity::error, code::not_verified, "the result cannot be verified: " + verdict.obstacle->message,
                  verdict.obstacle->origin, "give real inputs with -i, or write it all the same with --no-verify"}});
}

}  // namespace nncv
