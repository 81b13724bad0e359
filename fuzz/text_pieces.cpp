// What stands between brackets is a list of items. A piece's role is the last name before it in its item, or else the
// list's role.
#include <algorithm>
#include <cctype>

#include "fuzz/pieces.h"
#include "graph/base/numbers.h"

namespace nncv::fuzz {
namespace {

using Kind = Piece::Kind;

constexpr int deepest_nesting = 50;

bool is_in_word(unsigned char letter) { return std::isalnum(letter) != 0 || std::string_view("_.-").contains(letter); }

Piece take_token(std::string_view& rest, const std::string& role) {
  size_t length = std::ranges::find_if_not(rest, is_in_word) - rest.begin();
  if (rest.starts_with('"')) length = std::min(rest.find('"', 1), rest.size() - 1) + 1;
  Piece token{length == 0 ? Kind::mark : Kind::name, role, std::string(rest.substr(0, std::max<size_t>(length, 1)))};
  rest.remove_prefix(token.text.size());
  if (parse_number<double>(token.text)) token.kind = Kind::real;
  if (parse_number<int64_t>(token.text)) token.kind = Kind::integer;
  return token;
}

// The items are lines if there are several, and else what commas part.
Piece as_list(std::vector<Piece> pieces, const std::string& role) {
  const auto is_mark = [](const Piece& piece, const std::string& text) {
    return piece.kind == Kind::mark && piece.text == text;
  };
  const bool has_lines = std::ranges::any_of(pieces, [&](const Piece& piece) { return is_mark(piece, "\n"); });
  Piece list{Kind::list, role, has_lines ? "\n" : ","};
  if (!pieces.empty()) list.parts.emplace_back(Kind::item, role);
  for (Piece& piece : pieces) {
    if (is_mark(piece, list.text))
      list.parts.emplace_back(Kind::item, role);
    else
      list.parts.back().parts.push_back(std::move(piece));
  }
  return list;
}

Piece take_list(std::string_view& rest, const std::string& role, int depth) {
  std::vector<Piece> pieces;
  std::string last_name = role;
  while (!rest.empty() && (depth == 0 || !std::string_view(")]}").contains(rest.front()))) {
    const char letter = rest.front();
    pieces.push_back(take_token(rest, last_name));
    if (pieces.back().kind == Kind::name) last_name = pieces.back().text;
    if (letter == ',' || letter == '\n') last_name = role;
    if (std::string_view("([{").contains(letter) && depth < deepest_nesting) {
      pieces.push_back(take_list(rest, last_name, depth + 1));
      if (!rest.empty()) pieces.push_back(take_token(rest, last_name));
    }
  }
  return as_list(std::move(pieces), role);
}

}  // namespace

Piece split_text(std::string_view text) { return take_list(text, "text", 0); }

std::string join_text(const Piece& piece) {
  if (piece.kind != Kind::list && piece.kind != Kind::item) return piece.text;
  std::string text;
  for (const Piece& part : piece.parts) {
    if (&part != &piece.parts.front()) text += piece.text;
    text += join_text(part);
  }
  return text;
}

}  // namespace nncv::fuzz
