// A file as a tree of numbers, names and lists, found without a schema. Changing one of these gives a file that still
// parses, where changing a byte seldom does.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nncv::fuzz {

struct Piece {
  /// A `mark` is never changed, and nor is the order of an `item`'s parts.
  enum class Kind { mark, name, integer, real, bytes, item, list };

  Kind kind;
  /// What it stands for, as far as its place tells. Pieces of one role can take each other's place.
  std::string role;
  /// Numbers are in decimal. A list has what stands between its parts.
  std::string text = {};
  std::vector<Piece> parts = {};
};

/// Nothing for bytes that are no Protocol Buffers message.
std::optional<Piece> split_message(std::string_view bytes);
std::string join_message(const Piece& message);

/// Takes any text with brackets: JSON, Protocol Buffers' text, and nncv's.
Piece split_text(std::string_view text);
std::string join_text(const Piece& piece);

}  // namespace nncv::fuzz
