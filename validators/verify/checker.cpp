#include "validators/verify/checker.h"

#include "validators/checks/foresight.h"
#include "validators/noise.h"
#include "validators/verify/layers.h"

namespace nncv {
namespace {

// A probe may keep a loop from ending, so it gets only this much more work than the others have taken.
constexpr double spare_work = 2e7, spare_factor = 20;
// About a minute is spent on looking for a probe that the first model runs on.
constexpr double most_work_in_vain = 6e10;

Data run_side(const Contender& side, const Data& inputs, const Contender::Run& run) {
  return side.through ? side.through(inputs, run) : run(inputs);
}

bool has_infinity(const Datum& datum) {
  return datum.is<Tensor>() && is_float(datum.tensor().dtype()) &&
         std::ranges::any_of(datum.tensor().reals(), [](double value) { return std::isinf(value); });
}

// Nobody expects float16 to hold what comes of huge inputs.
void expect_narrow_floats_to_suffice(const Data& operands, const Data& results) {
  const auto overflows = [](const Datum& result) {
    return result.is<Tensor>() && bits_of(result.tensor().dtype()) < 32 && has_infinity(result);
  };
  if (std::ranges::any_of(results, overflows) && std::ranges::none_of(operands, has_infinity))
    fail(code::not_verified, "the probe is too large for a narrow type");
}

Rerun reruns_on(const Contender& side, const Probe& probe, const Data& outputs) {
  return [&](uint64_t round) {
    Subject& subject = *side.subject;
    if (round == 0 && subject.runs_by_steps()) return outputs;
    Noise noise(round, subject.device());
    const auto step = [&](const Node& node, const Data& operands, const Stepper::Compute& compute) {
      if (round == 0) return compute(operands);
      Data results = noise(node, operands, compute);
      if (!probe.is_ordinary) expect_narrow_floats_to_suffice(operands, results);
      return results;
    };
    return run_side(side, probe.inputs, [&](const Data& inputs) { return subject.step_through(inputs, step); });
  };
}

// Such a fault is nncv's or the machine's, and says nothing of the model.
bool is_beyond_nncv(const Diagnostic& fault) {
  return fault.code == code::bad_input || (fault.code.status != Status::invalid && fault.code != code::not_verified);
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

Checker::Checker(Contender first, Contender second, const Values& outputs, const Tolerance& tolerance,
                 Contrast contrast)
    : sides_{std::move(first), std::move(second)}, outputs_(outputs), tolerance_(tolerance), contrast_(contrast) {
  const Foresight foresight(sides_[0].subject->graph());
  for (const Value& output : outputs)
    evidence_.emplace_back(foresight.ignores_data(output) ||
                           (output.has_shape() && std::ranges::contains(output.shape(), 0)));
  verdict_.closeness.resize(outputs.size());
}

void Checker::try_given(const Data& inputs, int64_t records) {
  const std::string last =
      records > 1 ? fmt::format("s {} to {}", records_ + 1, records_ + records) : fmt::format(" {}", records_ + 1);
  try_again({inputs, records == 0 ? "the given inputs" : "record" + last, true});
  records_ += records;
}

void Checker::try_again(const Probe& probe) {
  const Contender& first = sides_[0];
  judge(probe, run_side(first, probe.inputs, [&](const Data& own) { return first.subject->run(own); }));
  ++given_runs_;
}

void Checker::try_probes(Prober& prober, const Effort& effort) {
  if (!prober.has_freedom()) return try_given(prober.make({})->inputs);
  if (sides_[1].subject != nullptr && !sides_[1].through) prober.aim_at(sides_[1].subject->graph());
  try_standard_plans(prober, effort);
  if (probes_ > 0) search(prober, effort);
}

void Checker::try_standard_plans(Prober& prober, const Effort& effort) {
  const auto has_time = [&] {
    if (probes_ == 0) return work() < most_work_in_vain;
    return probes_ < effort.least_probes || work() < effort.standard_work;
  };
  const auto try_all = [&] {
    for (const ProbePlan& plan : prober.standard_plans(effort.standard_work / 4, effort.tries_empty_batch))
      if (!verdict_.differs() && has_time()) try_plan(prober, plan);
  };
  const auto runs_at = [&](const Bindings& sizes) { return std::ranges::contains(sizes_run_, sizes); };
  try_all();
  if (verdict_.differs() || runs_at(prober.usual_sizes()) || !has_time()) return;
  // The model asks more of its sizes than its graph shows.
  for (const Bindings& sizes : concat(sizes_run_, prober.fallback_sizes())) {
    if (!runs_at(sizes) && (!has_time() || !try_plan(prober, {sizes, recipes::unit}))) continue;
    prober.set_usual_sizes(sizes);
    return try_all();
  }
}

void Checker::search(Prober& prober, const Effort& effort) {
  const double end = work() + effort.search_work;
  std::optional<Bindings> many_samples;
  for (int count = 0, in_vain = 0; !verdict_.differs() && work() < end; ++count) {
    const auto [reached, all] = progress();
    if (count >= effort.least_search && (reached == all || in_vain >= effort.patience)) return;
    if (!many_samples) many_samples = prober.sizes_for_work(effort.search_work / 32);
    const bool takes_many = count % 4 == 0 && !std::ranges::contains(sizes_failed_, *many_samples);
    try_plan(prober, {takes_many ? *many_samples : prober.usual_sizes(),
                      count == 0 ? std::optional(recipes::plain) : std::nullopt});
    in_vain = progress().first > reached ? 0 : in_vain + 1;
  }
}

bool Checker::try_plan(Prober& prober, const ProbePlan& plan) {
  const Contender& first = sides_[0];
  for (const Caution caution : all_cautions) {
    std::optional<Probe> probe;
    Data expected;
    try {
      probe = prober.make(plan, caution);
      if (!probe) break;
      probe->inputs = held_by_both(std::move(probe->inputs));
      const double before = first.subject->work();
      const double most = spare_work + (spare_factor * longest_run_ * prober.growth_to(plan.sizes));
      expected = run_side(first, probe->inputs, [&](const Data& own) { return first.subject->run(own, most); });
      longest_run_ =
          std::max(probes_ == 0 ? 0 : longest_run_, (first.subject->work() - before) / prober.growth_to(plan.sizes));
    } catch (const Error& error) {
      Diagnostic fault = error.diagnostics.front();
      if (fault.code == code::not_verified && probes_ == 0) longest_run_ = 0;
      if (probe)
        fault.message = fmt::format("{} does not run on {}: {}", first.name, probe->description, fault.message);
      first_obstacle_ = first_obstacle_.value_or(fault);
      continue;
    }
    if (!std::ranges::contains(sizes_run_, plan.sizes)) sizes_run_.push_back(plan.sizes);
    ++probes_;
    judge(*probe, expected);
    return true;
  }
  sizes_failed_.push_back(plan.sizes);
  return false;
}

Data Checker::held_by_both(Data inputs) const {
  for (size_t k = 0; k < inputs.size() && sides_[1].subject != nullptr; ++k) {
    const Type& other = sides_[1].subject->graph().inputs[k].type();
    if (!inputs[k].is<Tensor>() || !other.is_tensor()) continue;
    const DType own = inputs[k].tensor().dtype();
    if (own != other.dtype && own != DType::string && other.dtype != DType::string && other.dtype != DType::undefined)
      inputs[k] = inputs[k].tensor().cast(other.dtype).cast(own);
  }
  return inputs;
}

void Checker::judge(const Probe& probe, const Data& expected) {
  if (listener) listener(probe);
  const Contender& second = sides_[1];
  Data got;
  try {
    got = run_side(second, probe.inputs, [&](const Data& own) { return second.subject->run(own); });
  } catch (const Error& error) {
    return note_failure(probe, error);
  }

  const bool was_same = !verdict_.differs();
  std::vector<Rerun> reruns = {reruns_on(sides_[0], probe, expected)};
  if (second.subject != nullptr) reruns.push_back(reruns_on(second, probe, got));
  const std::vector<Comparison> results =
      was_same ? compare_earned(got, expected, tolerance_, reruns, contrast_) : std::vector<Comparison>();
  for (size_t k = 0; k < results.size(); ++k) {
    if (!results[k].difference)
      evidence_[k].add(expected[k]);
    else if (!results[k].is_inconclusive)
      verdict_.differences.emplace_back(Severity::error, code::values_differ, *results[k].difference,
                                        Origin{"output", outputs_[k].name()});
  }
  const bool is_witness = was_same && verdict_.differs();
  if (is_witness) verdict_.basis = "on " + probe.description;
  if (is_witness || (was_same && (verdict_.witness.empty() || (probe.is_ordinary && probes_ == 2))))
    verdict_.witness = probe.inputs;
  if (!probe.is_ordinary && !is_witness) return;
  for (size_t k = 0; k < got.size(); ++k) verdict_.closeness[k].add(got[k], expected[k]);
}

void Checker::note_failure(const Probe& probe, const Error& error) {
  has_failed_ = true;
  if (verdict_.differs()) return;
  Diagnostic fault = error.diagnostics.front();
  if (fault.code.status == Status::bug || fault.code.status == Status::usage) throw Error(error.diagnostics);
  if (is_beyond_nncv(fault)) {
    fault.message = fmt::format("{} does not run on {}: {}", sides_[1].name, probe.description, fault.message);
    verdict_.obstacle = verdict_.obstacle.value_or(fault);
    return;
  }
  verdict_.differences = {
      {Severity::error, code::values_differ,
       fmt::format("{} fails here, where {} runs: {}", sides_[1].name, sides_[0].name, fault.message), fault.origin}};
  verdict_.basis = "on " + probe.description;
  verdict_.witness = probe.inputs;
}

double Checker::work() const {
  return sides_[0].subject->work() + (sides_[1].subject != nullptr ? sides_[1].subject : sides_[0].subject)->work();
}

std::pair<int64_t, int64_t> Checker::progress() const {
  std::pair<int64_t, int64_t> counts(std::ranges::count(evidence_, Evidence::Worth::full, &Evidence::worth),
                                     std::ssize(evidence_));
  for (const Contender& side : sides_)
    if (side.subject != nullptr)
      counts = {counts.first + side.subject->coverage().reached(), counts.second + side.subject->coverage().count()};
  return counts;
}

// An output that shows nothing is vouched for by the tensors that it is made from, as far as those do.
void Checker::weigh_evidence() {
  using enum Evidence::Worth;
  const bool can_look_inside = sides_[1].subject != nullptr && !sides_[0].through && !sides_[1].through && probes_ > 0;
  std::optional<InnerAgreement> inside;
  bool has_any = false;
  std::optional<Diagnostic> lack;
  for (size_t k = 0; k < outputs_.size(); ++k) {
    const Evidence::Worth worth = evidence_[k].worth();
    if (worth == full || (worth == only_constant && probes_ == 0)) {
      has_any = true;
      continue;
    }
    if (worth != none && can_look_inside && !inside)
      inside.emplace(*sides_[0].subject, *sides_[1].subject, verdict_.witness, tolerance_);
    const bool is_vouched_for = worth != none && inside && inside->holds_before(k);
    const Diagnostic gap{
        Severity::note,
        code::not_verified,
        fmt::format("{}{}", evidence_[k].shortfall(), is_vouched_for ? ", but the tensors before it agree" : ""),
        {"output", outputs_[k].name()}};
    verdict_.gaps.push_back(gap);
    has_any |= worth == only_constant || (worth == only_empty && is_vouched_for);
    if (!lack && (worth == none || (worth != only_constant && !is_vouched_for && probes_ > 0))) lack = gap;
  }
  if (lack || (!has_any && !verdict_.gaps.empty())) verdict_.obstacle = lack.value_or(verdict_.gaps[0]);
}

std::string Checker::basis() const {
  if (probes_ == 0) return records_ > 0 ? "on " + counted(records_, "record") : "on the given inputs";
  std::string text = "on " + counted(probes_, "probe");
  if (sizes_run_.size() > 1) text += " of " + counted(std::ssize(sizes_run_), "shape");
  const auto [reached, all] = progress();
  const int64_t telling = std::ranges::count(evidence_, Evidence::Worth::full, &Evidence::worth),
                outputs = std::ssize(outputs_);
  if (all > outputs)
    text += fmt::format(" that cross {} of {}", reached - telling, counted(all - outputs, "threshold"));
  if (telling < outputs) text += fmt::format("; {} of {} never varied", outputs - telling, counted(outputs, "output"));
  return text;
}

Verdict Checker::verdict() {
  if (verdict_.differs()) verdict_.obstacle.reset();
  if (probes_ + given_runs_ == 0)
    verdict_.obstacle =
        first_obstacle_.value_or(Diagnostic{Severity::error, code::not_verified, "there are no inputs to run on"});
  if (verdict_.differs() || verdict_.obstacle) return verdict_;

  weigh_evidence();
  verdict_.basis = basis();
  for (const Contender& side : sides_)
    for (Diagnostic gap : side.subject != nullptr && probes_ > 0 ? side.subject->coverage().gaps() : Diagnostics()) {
      gap.message = fmt::format("in {}, {}", side.name, gap.message);
      verdict_.gaps.push_back(std::move(gap));
    }
  for (const Bindings& failed : sizes_run_.empty() ? std::vector<Bindings>() : sizes_failed_)
    for (const auto& [symbol, size] : sizes_run_[0])
      if (failed.at(symbol) != size && failed.at(symbol) != 0 &&
          std::ranges::all_of(sizes_run_,
                              [&](const Bindings& run) { return run.at(symbol) == size || run.at(symbol) == 0; }))
        verdict_.pinned_symbols.insert(symbol);
  return verdict_;
}

}  // namespace nncv
