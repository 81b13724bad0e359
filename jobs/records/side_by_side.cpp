#include "jobs/records/side_by_side.h"

#include <future>
#include <ranges>

#include "graph/base/context.h"
#include "runner/machine.h"

namespace nncv {
namespace {

Ints record_shapes(const Samples& samples) {
  Ints key;
  for (const Tensor& input : samples.inputs) key = concat(key, replaced(input.extents(), 0, -1));
  return key;
}

}  // namespace

std::vector<Ints> SideBySide::deal(const std::vector<Samples>& group) {
  constexpr int64_t least_turns = 4, most_alike = 8, most_shapes = 4096;
  const int64_t threads = Context::current().threads > 0 ? Context::current().threads : usable_cores();
  const auto makes_a_batch = [](const Samples& samples) { return samples.count() > most_alike; };
  if (threads == 1 || std::ssize(group) < least_turns * threads || std::ranges::any_of(group, makes_a_batch)) return {};
  if (std::ssize(helper_by_shapes_) > most_shapes) helper_by_shapes_.clear();

  // The shapes with the most work go first, each to the thread that has the least so far.
  std::map<Ints, Ints> alike;
  for (int64_t k = 0; k < std::ssize(group); ++k) alike[record_shapes(group[k])].push_back(k);
  const auto work_in = [&](const Ints& positions) {
    int64_t bytes = 0;
    for (const int64_t k : positions) bytes += group[k].byte_count();
    return bytes;
  };
  std::vector<Ints> piles = mapped(alike, [](const auto& entry) { return entry.second; }), hands(threads);
  std::ranges::sort(piles, std::greater{}, work_in);
  for (const Ints& pile : piles) {
    const int64_t idlest = std::ranges::min_element(hands, {}, work_in) - hands.begin();
    Ints& hand = hands[helper_by_shapes_.try_emplace(record_shapes(group[pile[0]]), idlest).first->second];
    hand = concat(hand, pile);
  }
  const auto [least, most] = std::ranges::minmax(mapped(hands, work_in));
  return 2 * most > 3 * least ? std::vector<Ints>() : hands;
}

std::vector<std::vector<ResultFields>> SideBySide::run(const std::vector<Samples>& group) {
  std::vector<std::vector<ResultFields>> results(group.size());
  const std::vector<Ints> hands = deal(group);
  while (helpers_.size() < hands.size()) {
    auto helper = runner_.for_another_thread();
    if (!helper) return results;
    helpers_.push_back(std::move(*helper));
  }

  const auto play = [&, context = Context::current()](int64_t thread) {
    const ContextScope scope(context);
    try {
      for (const int64_t k : hands[thread])
        for (int64_t index = 0; index < group[k].count(); ++index)
          results[k].push_back(helpers_[thread].run_alone(group[k], index));
    } catch (const Error&) {
      return;  // The caller meets it again, in its place among the records.
    }
  };
  for (auto& thread :
       mapped(iota(0, std::ssize(hands)), [&](int64_t k) { return std::async(std::launch::async, play, k); }))
    thread.get();
  return results;
}

}  // namespace nncv
