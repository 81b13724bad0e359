// C source, which is only written.
//
// A model in this dialect is a list of calls with fixed shapes. A node's op is a C function, whose arguments are its
// outputs, its inputs and then its attributes. If the node has a name, that is the struct type whose fields those
// attributes are, and a text among them is a field's initializer. Several nodes may write one value. The model's
// remainder defines the functions and types.
#pragma once

#include "formats/io/files.h"
#include "graph/model.h"

namespace nncv::c {

inline constexpr std::string_view format = "c";

// Each node has these two attributes besides, which are no arguments.
/// Whether the function returns false for inputs that it cannot take.
inline constexpr const char* can_fail = "can fail";
/// Whether its first output may lie where an input of the same type and size does.
inline constexpr const char* works_in_place = "works in place";

/// Writes the header too. Every symbol starts with the file's stem.
void write(const Model& model, const Path& path);

bool recognizes(std::string_view bytes);
/// The header beside a source file, if nncv wrote it.
std::vector<Path> companions(const Path& source);

}  // namespace nncv::c
