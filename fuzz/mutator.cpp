#include "fuzz/mutator.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "graph/base/numbers.h"

namespace nncv::fuzz {
namespace {

using Kind = Piece::Kind;

constexpr auto edge_integers = std::to_array<int64_t>(
    {255, 1025, 1 << 16, INT32_MAX, INT32_MIN, 1L << 32, 1L << 40, 1L << 62, INT64_MAX, INT64_MIN, -INT64_MAX});
constexpr std::array edge_reals{"0.0", "-1.0", "0.5", "3.0", "1e-30", "1e9", "1e19", "-1e30", "inf", "-inf", "nan"};
constexpr size_t most_remembered = 256, most_roles = 10'000;

void collect(Piece& piece, std::vector<Piece*>& all) {
  if (piece.kind != Kind::mark && piece.kind != Kind::item) all.push_back(&piece);
  for (Piece& part : piece.parts) collect(part, all);
}

}  // namespace

std::string Mutator::mutate(std::string_view file, unsigned seed) {
  random_.seed(seed);
  std::optional<Piece> message = split_message(file);
  Piece root = message ? std::move(*message) : split_text(file);
  Pieces all;
  collect(root, all);
  remember(*any_of(all));

  // Names far outnumber the sizes and axes, where most faults lie.
  Piece* chosen = any_of(all);
  for (int tries = 0; tries < 2 && chosen->kind == Kind::name; ++tries) chosen = any_of(all);
  change(*chosen, all);
  return message ? join_message(root) : join_text(root);
}

void Mutator::remember(const Piece& piece) {
  if (seen_.size() > most_roles) seen_.clear();
  std::vector<Piece>& kin = seen_[{piece.kind, piece.role}];
  (kin.size() < most_remembered ? kin.emplace_back(piece.kind, "") : any_of(kin)) = piece;
}

// Another piece of the same kind and role, from this file or an earlier one.
Piece Mutator::kin_of(const Piece& piece, const Pieces& all) {
  const auto earlier = seen_.find({piece.kind, piece.role});
  if (earlier != seen_.end() && below(2) == 0) return any_of(earlier->second);
  Pieces own = all;
  std::erase_if(own, [&](const Piece* other) { return other->kind != piece.kind || other->role != piece.role; });
  return *any_of(own);
}

int64_t Mutator::other_integer(int64_t old) {
  switch (below(6)) {
    case 0: return 0;
    case 1: return static_cast<int64_t>(static_cast<uint64_t>(old) + below(3) - 1);
    case 2:
    case 3: return any_of(edge_integers);
    default: return static_cast<int64_t>(below(14)) - 5;
  }
}

void Mutator::change_list(Piece& list, const Pieces& all) {
  std::vector<Piece>& parts = list.parts;
  const size_t choice = parts.empty() ? 0 : below(6);
  if (choice == 0) {
    Piece donor = kin_of(list, all);
    if (!donor.parts.empty()) parts.insert(parts.begin() + below(parts.size() + 1), any_of(donor.parts));
    return;
  }
  const auto part = parts.begin() + below(parts.size());
  if (choice == 1)
    parts.insert(part, Piece(*part));
  else if (choice == 2)
    std::swap(*part, any_of(parts));
  else if (choice == 3)
    std::erase_if(parts, [role = part->role](const Piece& other) { return other.role == role; });
  else
    parts.erase(part);
}

// Such bytes are mostly a tensor's elements.
void Mutator::change_bytes(std::string& bytes) {
  const size_t width = bytes.size() % 8 == 0 && below(2) == 0 ? 8 : 4;
  if (bytes.size() < width) return;
  const int64_t number = other_integer(0);
  std::memcpy(&bytes[below(bytes.size() / width) * width], &number, width);
}

void Mutator::change(Piece& piece, const Pieces& all) {
  switch (piece.kind) {
    case Kind::integer: piece.text = std::to_string(other_integer(*parse_number<int64_t>(piece.text))); break;
    case Kind::real: piece.text = any_of(edge_reals); break;
    case Kind::bytes: change_bytes(piece.text); break;
    case Kind::list: change_list(piece, all); break;
    default: piece = kin_of(piece, all);
  }
}

}  // namespace nncv::fuzz
