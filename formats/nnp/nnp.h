#pragma once

#include "formats/options.h"

namespace nncv::nnp {

inline constexpr std::string_view dialect = "nnp";
/// The op that stands for an executor's generator variable. Its attributes are `type`, `multiplier` and `shape`.
inline constexpr std::string_view generator_op = "GeneratorVariable";

bool recognizes(std::string_view bytes);
/// The graph is the part of one executor's network that its outputs need, with loops unrolled. A file of parameters
/// alone gives a graph whose outputs they are.
Model read(const Bytes& bytes, const Path& path, const ReadOptions& options);
/// A model that was read and not changed is written with all its networks as they were, loops included.
void write(const Model& model, const Path& path, const WriteOptions& options);

}  // namespace nncv::nnp
