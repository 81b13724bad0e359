// Protocol Buffers' text format, without a schema, so that fields of any nnabla release load and save.
#pragma once

#include "graph/attribute.h"

namespace nncv::nnp {

struct Field;

/// An absent field reads as proto3 has it: zero, false or empty. Of several values, a single one is the last.
struct Message {
  std::vector<Field> fields;

  [[nodiscard]] bool has(std::string_view name) const;
  [[nodiscard]] std::vector<std::reference_wrapper<const Message>> messages(std::string_view name) const;
  [[nodiscard]] const Message& message(std::string_view name) const;
  [[nodiscard]] Texts texts(std::string_view name) const;
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] Ints integers(std::string_view name) const;
  [[nodiscard]] int64_t integer(std::string_view name) const;
  [[nodiscard]] Reals reals(std::string_view name) const;
  [[nodiscard]] double real(std::string_view name) const;

  void erase(std::string_view name);
};

/// A nested message, or a run of values that have one name.
struct Field {
  enum class Kind { words, strings, message };

  std::string name;
  Kind kind;
  /// Numbers and truth values as they are written, or strings without their quotes and escapes.
  Texts values = {};
  Message message = {};
};

Field string_field(std::string name, Texts values);
Field message_field(std::string name, Message message);
template <class T>
Field number_field(std::string name, const std::vector<T>& values) {
  return {std::move(name), Field::Kind::words, mapped(values, [](T value) { return fmt::to_string(value); })};
}
/// nnabla's `Shape` message.
Field shape_field(std::string name, const Ints& extents);

/// A word as an integer, with 1 and 0 for truth values.
std::optional<int64_t> integer_of(std::string_view word);
std::optional<double> real_of(std::string_view word);

/// `file` names the text in errors.
Message parse_text(std::string_view text, std::string_view file);
std::string print_text(const Message& message);

}  // namespace nncv::nnp
