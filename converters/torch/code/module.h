#pragma once

#include "converters/torch/code/forward.h"

namespace nncv::torch {

/// Lines of a script that could be the `forward` of a module.
struct Piece {
  Forward forward;
  Texts scope = {};
  /// Its members, and the variables that it reads or writes, in the order in which they first stand in it.
  Ints members = {}, variables = {};
  /// The same for pieces that one class can serve.
  std::string form = {};

  Piece(Forward lines, Texts its_scope, const Script& script);
};

/// One class for some pieces of the same form. What differs among their layers becomes its constructor's arguments.
class Module {
 public:
  Module(std::string name, const std::vector<Piece>& pieces, Script& script);

  /// What a piece is to the module that holds it.
  [[nodiscard]] Member instance(const Piece& piece) const;
  /// `ending` is more lines for its constructor.
  [[nodiscard]] std::string text(const Texts& ending = {}) const;

 private:
  /// A member, or several in a ModuleList, by their places among a piece's.
  struct Attribute {
    Ints places;
    std::string name = {};
  };

  /// An argument of the constructor, and the argument of a member that it is.
  struct Parameter {
    Argument argument;
    int64_t place, position;
    Codes values;
  };

  void gather_lists(bool has_names);
  void name_attributes(const Texts& scope, bool has_names);
  Code argument(int64_t place, int64_t position, const std::vector<Piece>& pieces);
  Code construction(int64_t place, const std::vector<Piece>& pieces);
  [[nodiscard]] const Member& member_at(int64_t place) const { return script_.members[members_[place]]; }

  std::string name_;
  Script& script_;
  Ints members_;
  Forward forward_;
  std::vector<Attribute> attributes_;
  std::vector<Parameter> parameters_;
  std::string constructions_;
};

}  // namespace nncv::torch
