#include "cli/flag.h"

#include <ranges>

namespace nncv::cli {

std::string title_of(Topic topic) {
  switch (topic) {
    case Topic::own: return "Options";
    case Topic::inputs: return "Inputs";
    case Topic::outputs: return "Outputs";
    case Topic::records: return "Streams of records";
    case Topic::decoding: return "Language models";
    case Topic::tolerance: return "Tolerance";
    case Topic::device: return "Device";
    case Topic::model: return "Reading a model";
    case Topic::images: return "For an input that is an image";
    case Topic::sound: return "For an input that is sound";
    case Topic::tables: return "For an input that is CSV or JSON Lines";
    case Topic::network: return "For a Paddle program that sends, receives or serves";
  }
  std::unreachable();
}

bool Flag::is_repeated() const {
  const auto* parser = std::get_if<ValueParser>(&target);
  return parser != nullptr ? parser->is_repeated : std::holds_alternative<Texts*>(target);
}

bool Flag::takes_files() const {
  if (!is_option()) return choices.empty();
  return value_name == "FILE" || value_name == "PATH" || value_name.ends_with("SOURCE");
}

Texts Flag::spellings() const { return std::ranges::to<Texts>(std::views::split(names, ',')); }

std::string Flag::value_text() const { return choices.empty() ? value_name : fmt::to_string(fmt::join(choices, "|")); }

Flag suggesting(Flag flag, Texts values) {
  flag.suggestions = std::move(values);
  return flag;
}

Flags about(Topic topic, Flags flags) {
  for (Flag& flag : flags) flag.topic = topic;
  return flags;
}

Flags joined(const std::vector<Flags>& groups) {
  Flags all = std::ranges::fold_left(groups, Flags{}, concat<Flag>);
  std::ranges::stable_sort(all, {}, &Flag::topic);
  return all;
}

}  // namespace nncv::cli
