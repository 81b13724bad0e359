#include "runner/cuda/runtime/tuner.h"

#include "runner/cuda/runtime/trial.h"

namespace nncv::cuda {
namespace {

constexpr size_t most_timed = 6, most_outcomes = 4096;

int64_t roughly(int64_t size) { return std::bit_width(static_cast<uint64_t>(size)); }

Operation with_rough_sizes(Operation operation) {
  if (auto* work = std::get_if<Convolution>(&operation.work)) {
    work->y = Ints{roughly(product(work->y) / work->y[1]), work->x[1]};
    work->x.clear();
  }
  if (auto* work = std::get_if<Product>(&operation.work)) {
    work->batch = roughly(work->batch);
    for (Matrix* matrix : {&work->weight, &work->x, &work->y})
      *matrix = {roughly(matrix->rows), roughly(matrix->columns), 0, 0, 0, matrix->is_transposed};
  }
  return operation;
}

/// One routine's failure says nothing of the next, so it is only noted.
bool succeeds(std::string& complaint, const std::function<void()>& work) try {
  work();
  return true;
} catch (const Error& error) {
  if (error.diagnostics.front().code != code::device_failure) throw;
  complaint = error.what();
  return false;
}

std::string no_routine_for(const Operation& operation) { return fmt::format("{} has no routine", operation.library()); }

}  // namespace

Tuner::Outcome Tuner::choose(const std::vector<Option>& options) {
  const std::vector<Operation> key = mapped(options, &Option::operation);
  if (const auto known = outcomes_.find(key); known != outcomes_.end()) return known->second;
  if (outcomes_.size() == most_outcomes) outcomes_.clear();
  return outcomes_.emplace(key, choose_anew(options)).first->second;
}

Tuner::Outcome Tuner::choose_anew(const std::vector<Option>& options) {
  const auto as_choice = [](size_t option) {
    return [option](const Candidate& found) { return Choice{option, found.routine}; };
  };
  // Each kernel for attention is compiled when it is built, which takes half a second.
  if (std::holds_alternative<Attention>(options[0].operation.work))
    return first_sound(options[0].operation, "").transform(as_choice(0));

  const auto key = mapped(options, [](const Option& option) { return with_rough_sizes(option.operation); });
  if (const auto precedent = precedents_.find(key); precedent != precedents_.end()) {
    const auto& [option, name] = precedent->second;
    if (const Found found = first_sound(options[option].operation, name)) return as_choice(option)(*found);
  }

  Outcome best = std::unexpected("");
  double least = HUGE_VAL;
  for (size_t option = 0; option < options.size(); ++option) {
    const auto& [operation, extra] = options[option];
    if (extra >= least) continue;
    const Found found = fastest_sound(operation, least - extra);
    if (best && (!found || found->milliseconds + extra >= least)) continue;
    best = found.transform(as_choice(option));
    if (!found) continue;
    least = found->milliseconds + extra;
    precedents_[key] = {option, found->name};
  }
  return best;
}

Tuner::Found Tuner::first_sound(const Operation& operation, std::string_view favourite) {
  std::string complaint = no_routine_for(operation);
  std::vector<Proposal> proposals;
  if (!succeeds(complaint, [&] { proposals = device_.propose(operation); })) return std::unexpected(complaint);
  std::ranges::stable_partition(proposals, [&](const Proposal& proposal) { return proposal.name == favourite; });

  Trial trial(device_, storage_, operation);
  for (const Proposal& proposal : proposals)
    if (Routine routine{}; succeeds(complaint, [&] { trial.check(routine = proposal.build()); }))
      return Candidate{proposal.name, routine};
  return std::unexpected(complaint);
}

Tuner::Found Tuner::fastest_sound(const Operation& operation, double to_beat) {
  std::string complaint = no_routine_for(operation);
  std::vector<Proposal> proposals;
  if (!succeeds(complaint, [&] { proposals = device_.propose(operation); })) return std::unexpected(complaint);

  Trial trial(device_, storage_, operation);
  for (const auto some : proposals | std::views::chunk(most_timed)) {
    std::vector<Candidate> timed;
    for (const Proposal& proposal : some) {
      succeeds(complaint, [&] {
        const Routine routine = proposal.build();
        timed.emplace_back(proposal.name, routine, trial.milliseconds_of(routine, to_beat));
        to_beat = std::min(to_beat, timed.back().milliseconds);
      });
    }
    std::ranges::stable_sort(timed, {}, &Candidate::milliseconds);
    for (const Candidate& candidate : timed)
      if (succeeds(complaint, [&] { trial.check(candidate.routine); })) return candidate;
  }
  return std::unexpected(complaint);
}

}  // namespace nncv::cuda
