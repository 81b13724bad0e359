// A field's role is the numbers of the fields that it lies in and its own, as in "/7/1/5". A double's ends in "d".
#include <fmt/format.h>
#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <bit>
#include <cctype>

#include "fuzz/pieces.h"
#include "graph/base/numbers.h"

namespace nncv::fuzz {
namespace {

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;
using Kind = Piece::Kind;

constexpr size_t longest_role = 100;

std::optional<Piece> split_fields(std::string_view bytes, const std::string& role);

Piece split_field(const UnknownField& field, const std::string& outer) {
  const std::string role = fmt::format("{}/{}", outer, field.number());
  switch (field.type()) {
    case UnknownField::TYPE_VARINT: return {Kind::integer, role, fmt::to_string(static_cast<int64_t>(field.varint()))};
    case UnknownField::TYPE_FIXED32: return {Kind::real, role, fmt::to_string(std::bit_cast<float>(field.fixed32()))};
    case UnknownField::TYPE_FIXED64:
      return {Kind::real, role + "d", fmt::to_string(std::bit_cast<double>(field.fixed64()))};
    case UnknownField::TYPE_GROUP: return {Kind::bytes, role};
    default: break;
  }
  const std::string content(field.length_delimited());
  if (std::ranges::all_of(content, [](unsigned char letter) { return std::isprint(letter); }))
    return {Kind::name, role, content};
  return split_fields(content, role).value_or(Piece{Kind::bytes, role, content});
}

std::optional<Piece> split_fields(std::string_view bytes, const std::string& role) {
  UnknownFieldSet fields;
  if (role.size() > longest_role || !fields.ParseFromString(bytes)) return std::nullopt;
  Piece message{Kind::list, role};
  for (int k = 0; k < fields.field_count(); ++k) message.parts.push_back(split_field(fields.field(k), role));
  return message;
}

void add_field(UnknownFieldSet& fields, const Piece& field) {
  const int number = std::stoi(field.role.substr(field.role.rfind('/') + 1));
  if (field.kind == Kind::integer)
    fields.AddVarint(number, parse_number<int64_t>(field.text).value_or(0));
  else if (field.kind == Kind::real && field.role.ends_with('d'))
    fields.AddFixed64(number, std::bit_cast<uint64_t>(parse_number<double>(field.text).value_or(0)));
  else if (field.kind == Kind::real)
    fields.AddFixed32(number, std::bit_cast<uint32_t>(parse_number<float>(field.text).value_or(0)));
  else
    fields.AddLengthDelimited(number, field.kind == Kind::list ? join_message(field) : field.text);
}

}  // namespace

std::optional<Piece> split_message(std::string_view bytes) { return split_fields(bytes, ""); }

std::string join_message(const Piece& message) {
  UnknownFieldSet fields;
  for (const Piece& field : message.parts) add_field(fields, field);
  std::string bytes;
  std::ignore = fields.SerializeToString(&bytes);
  return bytes;
}

}  // namespace nncv::fuzz
