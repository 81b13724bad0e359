#include "validators/verify/coverage.h"

#include <cmath>

#include "formats/text/listing.h"
#include "graph/walk.h"
#include "validators/checks/foresight.h"

namespace nncv {
namespace {

// Exporters write "no bound" as the largest number.
bool is_real_threshold(const Kink& kink) {
  const Tensor* level = kink.level.known();
  if (kink.subject.dtype() == DType::string || kind_of(kink.subject.dtype()) == Kind::complex) return false;
  if (level == nullptr || level->count() != 1 || kink.kind == Kink::Kind::point) return true;
  return std::abs(level->real()) < std::min(1e18, highest_of(kink.level.dtype()));
}

std::optional<size_t> position_in(const Node& node, const Value& operand) {
  const auto found = std::ranges::find(node.inputs, operand);
  return found == node.inputs.end() ? std::nullopt : std::optional<size_t>(found - node.inputs.begin());
}

}  // namespace

bool Coverage::Record::is_reached() const {
  if (kink.kind == Kink::Kind::edge) return above;
  if (kink.kind == Kink::Kind::point) return at && (below || above);
  return (below && above) || (at && (below || above) && !is_float(kink.subject.dtype()));
}

// A list of levels counts as one kink, which any of them can reach.
void Coverage::Record::see(const Tensor& subject, const Tensor& level) {
  Reals levels = level.reals();
  const bool is_paired = levels.size() > 1 && subject.extents() == level.extents();
  const bool seeks_nan = !is_paired && std::erase_if(levels, [](double one) { return std::isnan(one); }) > 0;
  if (!is_paired) std::ranges::sort(levels);
  const auto look_at = [&](const auto& values) {
    for (size_t k = 0; k < values.size() && (k % 256 != 0 || !is_reached()); ++k) {
      const double x = values[k];
      if (std::isnan(x) || levels.empty()) {
        (std::isnan(x) ? at : above) |= seeks_nan;
        continue;
      }
      below |= x < (is_paired ? levels[k] : levels.back());
      above |= x > (is_paired ? levels[k] : levels.front());
      at |= is_paired || levels.size() == 1 ? x == levels[is_paired ? k : 0] : std::ranges::binary_search(levels, x);
    }
  };
  if (subject.dtype() == DType::float32) return look_at(std::span(subject.data<float>(), subject.count()));
  look_at(subject.reals());
}

void Coverage::watch(const Graph& graph) {
  const Foresight foresight(graph);
  HashMap<std::string, int> seen;
  for_each_node(graph, [&](const Node& node) {
    const bool is_branch = !node.subgraphs.empty();
    if (!is_branch && std::ranges::all_of(node.reads(), std::bind_front(&Foresight::ignores_data, &foresight))) return;
    for (const Kink& kink : kinks_of(node)) {
      if (!is_real_threshold(kink)) continue;
      const std::string place = fmt::format("{} {} {}", node.origin.op, node.origin.node, node.op);
      const auto [entry, is_new] = positions_.try_emplace(fmt::format("{} {}", seen[place]++, place), records_.size());
      if (is_new) records_.emplace_back(node.origin, kink, is_branch);
      watches_[&node].emplace_back(entry->second, position_in(node, kink.subject).value(),
                                   position_in(node, kink.level));
    }
  });
}

void Coverage::forget(const Graph& graph) {
  for_each_node(graph, [&](const Node& node) { watches_.erase(&node); });
}

void Coverage::observe(const Node& node, const Data& operands) {
  const auto found = watches_.find(&node);
  if (found == watches_.end()) return;
  for (const Watch& watch : found->second) {
    Record& record = records_[watch.record];
    if (record.is_reached() || (!watch.level && record.kink.level.known() == nullptr)) continue;
    record.see(operands[watch.subject].tensor(),
               watch.level ? operands[*watch.level].tensor() : *record.kink.level.known());
  }
}

int64_t Coverage::reached() const { return std::ranges::count_if(records_, &Record::is_reached); }

Diagnostics Coverage::gaps() const {
  Diagnostics notes;
  for (const Record& record : records_) {
    if (record.is_reached()) continue;
    const Tensor* known = record.kink.level.known();
    const std::string level =
        known != nullptr && known->count() == 1 ? preview(known->reshaped({}), 1) : "its threshold";
    const std::string_view side = record.kink.kind == Kink::Kind::point ? (record.at ? "other than" : "equal to")
                                                                        : (record.above ? "below" : "above");
    std::string message = fmt::format("its input was never {} {}", side, level);
    if (record.is_branch) message = fmt::format("its {} branch was never taken", record.above ? "else" : "then");
    if (!record.below && !record.at && !record.above) message = "no number ever came to it";
    notes.emplace_back(Severity::note, code::not_verified, std::move(message), record.origin);
  }
  return notes;
}

}  // namespace nncv
