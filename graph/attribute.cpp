#include "graph/attribute.h"

#include <cmath>

namespace nncv {
namespace {

template <class T>
constexpr bool is_list = std::is_same_v<T, Ints> || std::is_same_v<T, Reals> || std::is_same_v<T, Texts>;

template <class To, class From>
std::optional<To> converted(const From& from) {
  if constexpr (std::is_same_v<To, From>) {
    return from;
  } else if constexpr (is_list<To> && is_list<From>) {
    To list;
    for (const auto& item : from) {
      const auto one = converted<typename To::value_type>(item);
      if (!one) return std::nullopt;
      list.push_back(*one);
    }
    return list;
  } else if constexpr (is_list<To>) {
    if (const auto one = converted<typename To::value_type>(from)) return To{*one};
  } else if constexpr (is_list<From>) {
    if (from.size() == 1) return converted<To>(from[0]);
  } else if constexpr (std::is_same_v<To, double> && std::is_same_v<From, int64_t>) {
    return static_cast<double>(from);
  } else if constexpr (std::is_same_v<To, int64_t> && std::is_same_v<From, double>) {
    if (from == std::floor(from) && std::abs(from) < 0x1p63) return static_cast<int64_t>(from);
  }
  return std::nullopt;
}

constexpr std::array descriptions{"nothing",           "an integer",      "a number", "a text", "a list of integers",
                                  "a list of numbers", "a list of texts", "a tensor", "a type", "a reference"};

}  // namespace

template <class T>
T Attribute::as() const {
  std::optional<T> value = std::visit([](const auto& held) { return converted<T>(held); }, content);
  if (!value)
    fail(code::bad_attribute, "the attribute \"{}\" is {}, but must be {}", name, descriptions[content.index()],
         descriptions[Content(T()).index()]);
  return *std::move(value);
}

template int64_t Attribute::as() const;
template double Attribute::as() const;
template std::string Attribute::as() const;
template Ints Attribute::as() const;
template Reals Attribute::as() const;
template Texts Attribute::as() const;
template Tensor Attribute::as() const;
template Type Attribute::as() const;

const Attribute* find_attribute(const Attributes& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

void set_attribute(Attributes& attributes, Attribute attribute) {
  const auto found = std::ranges::find(attributes, attribute.name, &Attribute::name);
  if (found == attributes.end())
    attributes.push_back(std::move(attribute));
  else
    *found = std::move(attribute);
}

void erase_attribute(Attributes& attributes, std::string_view name) {
  std::erase_if(attributes, [&](const Attribute& attribute) { return attribute.name == name; });
}

const Attribute* AttributeReader::find(std::string_view name) const {
  const Attribute* found = find_attribute(*attributes_, name);
  read_.resize(attributes_->size());
  if (found != nullptr) read_[found - attributes_->data()] = true;
  return found;
}

const Attribute& AttributeReader::at(std::string_view name) const {
  const Attribute* found = find(name);
  if (found == nullptr) fail(code::bad_attribute, "the attribute \"{}\" is missing", name);
  return *found;
}

std::string AttributeReader::one_of(std::string_view name, std::initializer_list<std::string_view> choices) const {
  std::string choice = text(name);
  if (!std::ranges::contains(choices, choice))
    fail(code::bad_attribute, "the attribute \"{}\" is \"{}\", but must be one of {}", name, choice,
         fmt::join(choices.begin(), choices.end(), ", "));
  return choice;
}

void AttributeReader::ignore(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) std::ignore = find(name);
}

Attributes AttributeReader::unread() const {
  Attributes left;
  for (size_t k = 0; k < attributes_->size(); ++k)
    if (k >= read_.size() || !read_[k]) left.push_back((*attributes_)[k]);
  return left;
}

}  // namespace nncv
