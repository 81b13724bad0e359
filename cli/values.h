// Turns the texts of flags into the jobs' typed options. Each refuses a faulty text, and names its flag.
#pragma once

#include "converters/interface.h"
#include "inputs/records/samples.h"
#include "jobs/records/carried_state.h"
#include "runner/session.h"
#include "validators/checks/check.h"

namespace nncv::cli {

/// `[NAME=]1,3,224,224`, also written 1x3x224x224. An entry may be a symbol, or -1 or ? for a free axis.
ShapeSetting parse_shape(const std::string& text);
/// `N=4`.
SymbolSetting parse_symbol(const std::string& text);
/// `OLD=NEW`.
Renaming parse_renaming(const std::string& text);

/// `OUTPUT=INPUT`.
Carry parse_carry(const std::string& text);

int64_t parse_token(const std::string& text);

/// A number or `dynamic`.
int64_t parse_batch(const std::string& text);
/// `K/N`. Records count from 0, and N stands for 0 too.
Selection::Shard parse_shard(const std::string& text);
/// Finite numbers with commas between.
Reals parse_numbers(std::string_view flag, const std::string& text);
/// A written format's name, which is its extension with no dot.
std::string parse_extension(const std::string& text);
/// `nnp` or `onnx:13`.
ConversionTarget parse_target(const std::string& text);
/// `cpu`, `reference`, `cuda` or `cuda:1`.
void parse_device(const std::string& text, RunOptions& options);

}  // namespace nncv::cli
