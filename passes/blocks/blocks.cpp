#include "passes/blocks/blocks.h"

namespace nncv::blocks {
namespace {

/// An exporter leaves what all layers share, such as a mask, inside the first that needs it. It moves up to its source.
Ints reading_order(const std::vector<Step>& steps, std::vector<bool>& has_moved) {
  const int64_t count = std::ssize(steps);
  Ints readers(count), own_readers(count);
  std::vector<bool> is_shared(count);
  for (int64_t k = count - 1; k >= 0; --k) {
    is_shared[k] = !steps[k].has_weights && (readers[k] > 1 || (readers[k] == 1 && own_readers[k] == 0));
    for (const int64_t source : steps[k].reads) {
      ++readers[source];
      own_readers[source] += is_shared[k] ? 0 : 1;
    }
  }

  // Each step follows an anchor, which is itself unless it is shared.
  Ints anchors(count);
  for (int64_t k = 0, latest = -1; k < count; ++k) {
    anchors[k] =
        is_shared[k] ? std::ranges::fold_left(picked(anchors, steps[k].reads), int64_t{-1}, std::ranges::max) : k;
    if (!is_shared[k]) latest = k;
    has_moved[k] = anchors[k] < latest;
  }
  Ints order = iota(0, count);
  std::ranges::stable_sort(order, {}, [&](int64_t k) { return anchors[k]; });
  return order;
}

/// A step with no scope is in the one that its neighbours have in common. Scopes that few steps have would cut blocks
/// apart.
void complete_scopes(std::vector<Step>& steps) {
  const auto has_scope = [](const Step& step) { return !step.scope.empty(); };
  if (3 * std::ranges::count_if(steps, has_scope) < 2 * std::ssize(steps)) {
    for (Step& step : steps) step.scope.clear();
    return;
  }
  for (auto named = std::ranges::find_if(steps, has_scope); named != steps.end();) {
    const auto next = std::ranges::find_if(named + 1, steps.end(), has_scope);
    for (auto step = named + 1; next != steps.end() && step != next; ++step)
      step->scope = common_scope(named->scope, next->scope);
    named = next;
  }
}

void add_blocks(Block& block, const std::vector<Step>& steps, int64_t& patterns) {
  const auto word_at = [&](int64_t k) {
    const size_t depth = block.scope.size();
    return depth < steps[k].scope.size() ? steps[k].scope[depth] : "";
  };
  for (int64_t begin = block.begin, end = begin; begin < block.end; begin = end) {
    const std::string word = word_at(begin);
    while (end < block.end && word_at(end) == word) ++end;
    if (word.empty() || end - begin < 2) continue;
    Block inner{begin, end, concat(block.scope, {word})};
    add_blocks(inner, steps, patterns);
    if (inner.begin == block.begin && inner.end == block.end) {
      block = std::move(inner);
      return;
    }
    block.blocks.push_back(std::move(inner));
  }
  add_repetitions(block, steps, patterns);
}

}  // namespace

Outline outline_of(const std::vector<Step>& steps) {
  std::vector<bool> has_moved(steps.size());
  Outline outline{reading_order(steps, has_moved), {0, std::ssize(steps)}};
  Ints places(steps.size());
  std::vector<Step> ordered;
  for (const int64_t k : outline.order) {
    places[k] = std::ssize(ordered);
    ordered.emplace_back(steps[k].kind, has_moved[k] ? Texts() : steps[k].scope, picked(places, steps[k].reads),
                         steps[k].has_weights);
  }
  complete_scopes(ordered);
  int64_t patterns = 0;
  add_blocks(outline.whole, ordered, patterns);
  return outline;
}

}  // namespace nncv::blocks
