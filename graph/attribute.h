#pragma once

#include <variant>

#include "graph/tensors/tensor.h"
#include "graph/tensors/type.h"

namespace nncv {

using Reals = std::vector<double>;
using Texts = std::vector<std::string>;

/// In a function's body, stands for an attribute of the node that calls the function.
struct AttributeReference {
  std::string name;
  bool operator==(const AttributeReference&) const = default;
};

/// A node's named constant.
struct Attribute {
  using Content =
      std::variant<std::monostate, int64_t, double, std::string, Ints, Reals, Texts, Tensor, Type, AttributeReference>;

  template <class T = std::monostate>
  Attribute(std::string key, T value = {}) : name(std::move(key)) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>)
      content = static_cast<int64_t>(value);
    else
      content = std::move(value);
  }

  bool operator==(const Attribute& other) const { return name == other.name && content == other.content; }
  [[nodiscard]] bool is_set() const { return content.index() != 0; }

  /// The content as int64_t, double, std::string, Ints, Reals, Texts, Tensor or Type. Files drift between integers and
  /// floats, and between a number and a list of one, so these convert wherever nothing is lost.
  template <class T>
  [[nodiscard]] T as() const;

  std::string name;
  Content content;
  /// The file's own number for the attribute's type, where that says more than the content does.
  int stored_type = 0;
};

using Attributes = std::vector<Attribute>;

const Attribute* find_attribute(const Attributes& attributes, std::string_view name);
void set_attribute(Attributes& attributes, Attribute attribute);
void erase_attribute(Attributes& attributes, std::string_view name);

/// Typed access to attributes, which remembers what was asked for. An absent attribute with no fallback is an error.
class AttributeReader {
 public:
  explicit AttributeReader(const Attributes& attributes) : attributes_(&attributes) {}

  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }
  [[nodiscard]] int64_t integer(std::string_view name) const { return at(name).as<int64_t>(); }
  [[nodiscard]] bool flag(std::string_view name) const { return integer(name) != 0; }
  [[nodiscard]] double real(std::string_view name) const { return at(name).as<double>(); }
  [[nodiscard]] std::string text(std::string_view name) const { return at(name).as<std::string>(); }
  [[nodiscard]] Ints integers(std::string_view name) const { return at(name).as<Ints>(); }
  [[nodiscard]] Reals reals(std::string_view name) const { return at(name).as<Reals>(); }
  [[nodiscard]] Texts texts(std::string_view name) const { return at(name).as<Texts>(); }
  [[nodiscard]] Tensor tensor(std::string_view name) const { return at(name).as<Tensor>(); }

  [[nodiscard]] int64_t integer(std::string_view name, int64_t absent) const {
    return has(name) ? integer(name) : absent;
  }
  [[nodiscard]] bool flag(std::string_view name, bool absent) const { return has(name) ? flag(name) : absent; }
  [[nodiscard]] double real(std::string_view name, double absent) const { return has(name) ? real(name) : absent; }
  [[nodiscard]] std::string text(std::string_view name, const std::string& absent) const {
    return has(name) ? text(name) : absent;
  }
  [[nodiscard]] Ints integers(std::string_view name, const Ints& absent) const {
    return has(name) ? integers(name) : absent;
  }
  [[nodiscard]] Reals reals(std::string_view name, const Reals& absent) const {
    return has(name) ? reals(name) : absent;
  }
  [[nodiscard]] Texts texts(std::string_view name, const Texts& absent) const {
    return has(name) ? texts(name) : absent;
  }

  /// A text that must be one of these.
  std::string one_of(std::string_view name, std::initializer_list<std::string_view> choices) const;

  [[nodiscard]] const Attribute& at(std::string_view name) const;
  /// Counts attributes as read that have no bearing on the result.
  void ignore(std::initializer_list<std::string_view> names) const;
  [[nodiscard]] Attributes unread() const;

 private:
  [[nodiscard]] const Attribute* find(std::string_view name) const;

  const Attributes* attributes_;
  mutable std::vector<bool> read_;
};

}  // namespace nncv
