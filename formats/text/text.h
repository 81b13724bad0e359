// nncv's own format: core ops as text in a .nncv file, and large weights beside it. docs/text.md has the grammar.
#pragma once

#include "formats/options.h"

namespace nncv::text {

inline constexpr std::string_view format = "nncv";
/// Every version up to this one is read. Version 2 adds inputs with a default and notes, and is written only for a
/// model that has some.
inline constexpr int64_t newest_version = 2;
/// The note on a model that stands for `Model::has_external_data`.
inline constexpr const char* external_data_key = "external_data";

bool recognizes(std::string_view bytes);
Model read(const Bytes& bytes, const Path& path, const ReadOptions& options);
void write(const Model& model, const Path& path);

}  // namespace nncv::text
