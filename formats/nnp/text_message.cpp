#include "formats/nnp/text_message.h"

#include "graph/base/numbers.h"

namespace nncv::nnp {
namespace {

template <class T>
std::vector<T> numbers(const Message& message, std::string_view name, std::optional<T> (*parse)(std::string_view)) {
  return mapped(message.texts(name), [&](const std::string& word) {
    const std::optional<T> number = parse(word);
    if (!number) fail(code::damaged_file, "the field {} cannot be \"{}\"", name, word);
    return *number;
  });
}

template <class T>
T last_or_zero(const std::vector<T>& values) {
  return values.empty() ? T() : values.back();
}

}  // namespace

std::optional<int64_t> integer_of(std::string_view word) {
  if (word == "true" || word == "True" || word == "t") return 1;
  if (word == "false" || word == "False" || word == "f") return 0;
  const size_t start = word.starts_with('-') ? 1 : 0;
  const bool is_hex = word.substr(start).starts_with("0x") || word.substr(start).starts_with("0X");
  if (is_hex) return parse_number<int64_t>(std::string(word).erase(start, 2), 16);
  return parse_number<int64_t>(word, word.substr(start).starts_with('0') ? 8 : 10);
}

std::optional<double> real_of(std::string_view word) {
  if (const auto number = parse_number<double>(word)) return number;
  return word.ends_with('f') ? parse_number<double>(word.substr(0, word.size() - 1)) : std::nullopt;
}

bool Message::has(std::string_view name) const { return std::ranges::contains(fields, name, &Field::name); }

std::vector<std::reference_wrapper<const Message>> Message::messages(std::string_view name) const {
  std::vector<std::reference_wrapper<const Message>> found;
  for (const Field& field : fields)
    if (field.name == name) found.emplace_back(field.message);
  return found;
}

const Message& Message::message(std::string_view name) const {
  static const Message absent;
  const auto found = messages(name);
  return found.empty() ? absent : found.back().get();
}

Texts Message::texts(std::string_view name) const {
  Texts found;
  for (const Field& field : fields)
    if (field.name == name) found = concat(std::move(found), field.values);
  return found;
}

std::string Message::text(std::string_view name) const { return last_or_zero(texts(name)); }
Ints Message::integers(std::string_view name) const { return numbers(*this, name, integer_of); }
int64_t Message::integer(std::string_view name) const { return last_or_zero(integers(name)); }
Reals Message::reals(std::string_view name) const { return numbers(*this, name, real_of); }
double Message::real(std::string_view name) const { return last_or_zero(reals(name)); }

void Message::erase(std::string_view name) {
  std::erase_if(fields, [&](const Field& field) { return field.name == name; });
}

Field string_field(std::string name, Texts values) {
  return {std::move(name), Field::Kind::strings, std::move(values)};
}

Field message_field(std::string name, Message message) {
  return {std::move(name), Field::Kind::message, {}, std::move(message)};
}

Field shape_field(std::string name, const Ints& extents) {
  return message_field(std::move(name), {{number_field("dim", extents)}});
}

}  // namespace nncv::nnp
