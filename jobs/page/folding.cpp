#include "jobs/page/folding.h"

namespace nncv::page {
namespace {

constexpr int64_t screenful = 10, most_ports = 4;

/// An item, and what tells whether its neighbour is another of its kind.
struct Entry {
  Json item;
  std::string kind;
};

Json block(const std::string& label, const Items& items) { return {{"label", label}, {"items", items}}; }

/// What has no blocks of its own is cut into equal runs, which the page names after their ops.
Items within_screenful(Items items) {
  while (std::ssize(items) > screenful) {
    const int64_t runs = (std::ssize(items) + screenful - 1) / screenful,
                  length = (std::ssize(items) + runs - 1) / runs;
    items = mapped(items | std::views::chunk(length),
                   [](const auto& run) { return run.size() == 1 ? run[0] : block("", listed<Json>(run)); });
  }
  return items;
}

/// Neighbours of one kind become a block, and nodes do so only if there is still too much.
Items gathered(std::vector<Entry> entries) {
  for (const bool joins_nodes : {false, true}) {
    if (std::ssize(entries) <= screenful) break;
    const auto are_alike = [&](const Entry& a, const Entry& b) {
      return a.kind == b.kind && a.kind.empty() == joins_nodes;
    };
    std::vector<Entry> joined;
    for (const auto run : entries | std::views::chunk_by(are_alike)) {
      if (run.size() == entries.size() || run.size() < (joins_nodes ? 3 : 2)) {
        joined.insert(joined.end(), run.begin(), run.end());
        continue;
      }
      Json& made = joined.emplace_back(block("", within_screenful(mapped(run, &Entry::item))), "run").item;
      if (!joins_nodes) made["repeats"] = run.size();
    }
    entries = std::move(joined);
  }
  return within_screenful(mapped(entries, &Entry::item));
}

Items items_of(const blocks::Block& whole, const Items& steps) {
  std::vector<Entry> entries;
  auto inner = whole.blocks.begin();
  for (int64_t at = whole.begin; at < whole.end; ++at) {
    if (inner == whole.blocks.end() || inner->begin != at) {
      entries.emplace_back(steps[at], "");
      continue;
    }
    // A layer's number says little by itself.
    const int64_t known =
        std::ssize(whole.scope) - (inner->pattern < 0 && blocks::is_number(inner->scope[whole.scope.size()]) ? 1 : 0);
    const std::string label = fmt::format("{}", fmt::join(drop(inner->scope, known), "."));
    entries.emplace_back(block(label, items_of(*inner, steps)),
                         inner->pattern < 0 ? "name " + label : fmt::to_string(inner->pattern));
    at = (inner++)->end - 1;
  }
  return gathered(std::move(entries));
}

Items ports(const std::string& label, const Items& all) {
  return std::ssize(all) <= most_ports ? all : Items(1, block(label, within_screenful(all)));
}

}  // namespace

Json folded(const Parts& parts, const std::string& label) {
  const blocks::Outline outline = blocks::outline_of(parts.steps);
  const Items body = items_of(outline.whole, picked(parts.items, outline.order));
  return block(label, nncv::concat(nncv::concat(ports("inputs", parts.inputs), body), ports("outputs", parts.outputs)));
}

}  // namespace nncv::page
