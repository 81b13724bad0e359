#include "graph/base/tables.h"
#include "passes/blocks/blocks.h"

namespace nncv::blocks {
namespace {

constexpr int64_t shortest = 3, longest = 512, most_patterns = 24, fewest_steps = 12;

/// Runs of steps that are of the same kinds, and wired alike.
struct Repetition {
  Ints starts = {};
  int64_t length = 0;
  /// Roughly, the steps that one need not read twice.
  double worth = 3.9;
};

class Search {
 public:
  Search(const Block& block, const std::vector<Step>& steps)
      : steps_(steps), begin_(block.begin), is_taken_(block.end - block.begin + 1), crossings_(is_taken_.size()) {
    is_taken_.back() = true;
    for (const Block& inner : block.blocks) take(inner.begin, inner.end);
    HashMap<int64_t, int64_t> last_readers;
    for (int64_t k = block.begin; k < block.end; ++k) {
      kinds_.push_back(std::hash<std::string>{}(steps[k].kind));
      for (const int64_t source : steps[k].reads) last_readers[source] = k;
    }
    for (const auto& [source, reader] : last_readers) {
      ++crossings_[std::max<int64_t>(source + 1 - begin_, 0)];
      --crossings_[reader + 1 - begin_];
    }
    std::partial_sum(crossings_.begin(), crossings_.end(), crossings_.begin());
  }

  void take(int64_t begin, int64_t end) {
    std::fill(is_taken_.begin() + begin - begin_, is_taken_.begin() + end - begin_, true);
  }
  [[nodiscard]] int64_t free_steps() const { return std::ranges::count(is_taken_, false); }

  /// Runs that have been alike so far are lengthened by a step, and part where that differs.
  [[nodiscard]] Repetition best() const {
    Repetition best;
    std::vector<Ints> groups = {iota(begin_, begin_ + std::ssize(kinds_))};
    for (int64_t length = 1; length <= longest && !groups.empty(); ++length) {
      for (const Ints& group : std::exchange(groups, {})) {
        std::map<size_t, Ints> parts;
        for (const int64_t start : group)
          if (!is_taken_[start + length - 1 - begin_]) parts[token(start, start + length - 1)].push_back(start);
        for (Ints& starts : parts | std::views::values) {
          if (starts.back() - starts.front() < length) continue;
          if (length >= shortest) consider(starts, length, best);
          groups.push_back(std::move(starts));
        }
      }
    }
    return best;
  }

 private:
  [[nodiscard]] size_t token(int64_t start, int64_t step) const {
    size_t hash = kinds_[step - begin_];
    for (const int64_t source : steps_[step].reads)
      if (source >= start) hash = (hash * 1'000'003) + (step - source);
    return hash;
  }

  // A block begins and ends where few values cross, and rather begins with a layer than with an activation.
  void consider(const Ints& starts, int64_t length, Repetition& best) const {
    Ints apart;
    for (const int64_t start : starts)
      if (apart.empty() || start >= apart.back() + length) apart.push_back(start);
    const auto saved = static_cast<double>((std::ssize(apart) - 1) * length) + (steps_[apart[0]].has_weights ? 0.5 : 0);
    if (saved <= best.worth) return;

    const int64_t from = apart[(apart.size() - 1) / 2] - begin_, to = from + length;
    const auto nearby = std::span(crossings_)
                            .subspan(0, std::min(to + length, std::ssize(kinds_)))
                            .subspan(std::max<int64_t>(from - length, 1));
    const int64_t least = std::ranges::min(nearby);
    const int64_t excess =
        std::max<int64_t>(crossings_[from] - least, 0) + std::max<int64_t>(crossings_[to] - least, 0);
    const double worth = saved / static_cast<double>(1 + (2 * excess));
    if (worth > best.worth) best = {std::move(apart), length, worth};
  }

  const std::vector<Step>& steps_;
  int64_t begin_;
  std::vector<size_t> kinds_;
  std::vector<bool> is_taken_;
  /// How many values are made before each step, and read by it or a later one.
  Ints crossings_;
};

}  // namespace

void add_repetitions(Block& block, const std::vector<Step>& steps, int64_t& patterns) {
  Search search(block, steps);
  for (int64_t round = 0; round < most_patterns && search.free_steps() >= (round == 0 ? fewest_steps : 2 * shortest);
       ++round) {
    const Repetition found = search.best();
    if (found.starts.empty()) break;
    const int64_t pattern = patterns++, inner_patterns = patterns;
    for (const int64_t start : found.starts) {
      search.take(start, start + found.length);
      patterns = inner_patterns;
      add_repetitions(block.blocks.emplace_back(start, start + found.length, Texts(), pattern), steps, patterns);
    }
  }
  std::ranges::sort(block.blocks, {}, &Block::begin);
}

}  // namespace nncv::blocks
