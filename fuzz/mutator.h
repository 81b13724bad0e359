#pragma once

#include <map>
#include <random>

#include "fuzz/pieces.h"

namespace nncv::fuzz {

/// Changes a file's sizes, axes, attributes, names and numbers of operands, and keeps its syntax whole.
class Mutator {
 public:
  std::string mutate(std::string_view file, unsigned seed);

 private:
  using Pieces = std::vector<Piece*>;

  size_t below(size_t count) { return random_() % count; }
  auto& any_of(auto& items) { return items[below(items.size())]; }

  void remember(const Piece& piece);
  Piece kin_of(const Piece& piece, const Pieces& all);
  int64_t other_integer(int64_t old);
  void change_list(Piece& list, const Pieces& all);
  void change_bytes(std::string& bytes);
  void change(Piece& piece, const Pieces& all);

  std::mt19937_64 random_;
  /// Pieces of earlier files, which bring in other ops, attributes and choices.
  std::map<std::pair<Piece::Kind, std::string>, std::vector<Piece>> seen_;
};

}  // namespace nncv::fuzz
