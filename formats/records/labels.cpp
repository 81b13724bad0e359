#include "formats/records/labels.h"

#include "formats/io/json_text.h"
#include "formats/io/words.h"
#include "formats/records/json_lines.h"
#include "formats/records/lines.h"

namespace nncv {
namespace {

constexpr const char* labels_key = "Class.Labels";

Texts lines_in(const Path& path) {
  Texts texts;
  for (Lines lines(path); const auto line = lines.next();) {
    if (!is_utf8(*line)) fail(code::bad_input, "line {} is not UTF-8; save the file as UTF-8", lines.number());
    texts.emplace_back(trimmed(*line));
  }
  return texts;
}

}  // namespace

Texts read_labels(const Path& path, const Ints& class_counts) try {
  Texts labels = lines_in(path);
  if (extension_of(path) == ".json") labels = parse_json_array(fmt::to_string(fmt::join(labels, " "))).items;
  const auto fits = [&](const Texts& names) { return std::ranges::contains(class_counts, std::ssize(names)); };

  Texts named = labels;
  std::erase(named, "");
  if (fits(named)) return named;
  while (!fits(labels) && !labels.empty() && labels.back().empty()) labels.pop_back();
  if (!fits(labels))
    fail(code::bad_input, "it has {} labels, but the model scores {} classes", named.size(),
         fmt::join(class_counts, " or "));
  return labels;
} catch (Error& error) {
  error.blame({"labels", path.string()});
  throw;
}

Texts stored_labels(const Metadata& metadata) {
  const auto entry = std::ranges::find(metadata, labels_key, &Metadata::value_type::first);
  return entry == metadata.end() ? Texts() : parse_json_array(entry->second).items;
}

Metadata labels_as_metadata(const Texts& labels) {
  return {{labels_key, fmt::format("[{}]", fmt::join(mapped(labels, json_string), ", "))}};
}

}  // namespace nncv
