// Flags are declared as data, from which the parser, the help, the manual pages and the completions are all made.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "formats/io/files.h"
#include "graph/model.h"

namespace nncv::cli {

/// The headings that options are listed under, in their order.
enum class Topic { own, inputs, outputs, records, decoding, tolerance, device, model, images, sound, tables, network };
std::string title_of(Topic topic);

/// Turns each text that a flag is given into a typed option, once all arguments have been taken.
struct ValueParser {
  std::function<void(const std::string& text)> take;
  bool is_repeated = false;
};

template <class Option, class Parse>
ValueParser into(Option& option, Parse parser) {
  return {[&option, parse = std::move(parser)](const std::string& text) { option = parse(text); }};
}

template <class Option, class Parse>
ValueParser each_into(std::vector<Option>& options, Parse parse) {
  return {[&options, parse](const std::string& text) { options.push_back(parse(text)); }, true};
}

struct Flag {
  /// As in "-o,--out". A name with no dash is a positional argument, which is required unless `optional`.
  std::string names;
  std::variant<bool*, int*, uint64_t*, std::string*, Texts*, std::optional<double>*, Path*, ValueParser> target;
  /// What stands for the value in the help. Shells complete FILE, PATH and SOURCE with the names of files.
  std::string value_name;
  std::string help;
  Texts choices = {};
  bool optional = false;
  /// Whether the value is a number of bytes, which may have a unit, as in 512M.
  bool is_size = false;
  /// What shells offer for a value that has no fixed choices.
  Texts suggestions = {};
  Topic topic = Topic::own;

  [[nodiscard]] bool is_option() const { return names.starts_with('-'); }
  [[nodiscard]] bool is_repeated() const;
  [[nodiscard]] bool takes_value() const { return !std::holds_alternative<bool*>(target); }
  [[nodiscard]] bool takes_files() const;
  [[nodiscard]] Texts spellings() const;
  /// The value's name, or its choices as in "csv|tsv".
  [[nodiscard]] std::string value_text() const;
};
using Flags = std::vector<Flag>;

/// A flag for an enumeration, whose members the choices name in order.
template <class Enum>
Flag choice(std::string names, Enum& option, std::string help, const Texts& choices) {
  const auto parse = [=](const std::string& text) {
    return static_cast<Enum>(std::ranges::find(choices, text) - choices.begin());
  };
  return {std::move(names), into(option, parse), "", std::move(help), choices};
}

Flag suggesting(Flag flag, Texts values);
Flags about(Topic topic, Flags flags);
/// All of these, in the order of their topics.
Flags joined(const std::vector<Flags>& groups);

}  // namespace nncv::cli
