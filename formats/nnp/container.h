// What an NNP holds, whether it is an archive or loose files.
#pragma once

#include "formats/io/zip.h"
#include "formats/nnp/parameters.h"

namespace nncv::nnp {

struct Container {
  /// All text graphs as one message, without the parameters.
  Message document = {};
  /// Of several with one name, the last counts.
  Parameters parameters = {};
  /// What is carried along unread, such as a solver's state.
  std::vector<ZipMember> other_members = {};
  /// The names of the parameters that the user has given.
  std::set<std::string> given = {};
  Diagnostics warnings = {};
};

/// Reads a file, and `params` if that is given. A loose graph that has no values takes those that lie beside it.
Container read_container(const Bytes& bytes, const Path& path, const Path& params);

// `format` is as `WriteOptions::params_format`.
void write_archive(const Container& container, const Path& path, std::string format);
/// Binary parameters go beside the graph, under its name. Other members have no place here.
void write_loose_files(const Container& container, const Path& path, const std::string& format);

}  // namespace nncv::nnp
