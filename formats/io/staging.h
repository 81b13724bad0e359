#pragma once

#include "formats/io/files.h"

namespace nncv {

/// Writes files into a hidden folder beside their place, and moves all of them there at once or none. A link in a
/// file's place is itself replaced.
class Staging {
 public:
  /// `target` is the main file, or a folder with a trailing slash that all files go to.
  explicit Staging(const Path& target);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  /// Where the main file is to be written. Other files go beside it.
  [[nodiscard]] Path path() const { return folder_ / target_.filename(); }

  struct Move {
    Path from, to;
  };
  /// Each file that has been written, and its place. A further file whose bytes are there already is left out.
  [[nodiscard]] std::vector<Move> moves() const;
  /// The new files are on the disk before any old one goes.
  void commit() const;

 private:
  Path target_, folder_;
};

/// Removes the hidden folder of every `Staging`, for a process that is about to end without unwinding. A commit under
/// way is finished first, and no other can start. A signal handler may call this.
void abandon_staged_files();

/// Refuses to write `output` if it is `input`.
void protect_input(const Path& input, const Path& output);

}  // namespace nncv
