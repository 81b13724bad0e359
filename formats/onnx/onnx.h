#pragma once

#include "formats/options.h"
#include "graph/tensors/datum.h"

namespace nncv::onnx {

/// The dialect of ONNX's default domain. Any other domain is a dialect of its own name.
inline constexpr std::string_view dialect = "onnx";
inline constexpr std::string_view ml_dialect = "ai.onnx.ml";

bool recognizes(std::string_view bytes);
Model read(const Bytes& bytes, const Path& path, const ReadOptions& options);
/// Weights go to a file beside the model, named after it with ".data" added, if one file cannot hold them.
void write(const Model& model, const Path& path);

/// A remainder for a graph that is made from this one: the doc strings, metadata and denotations of its values.
std::string notes_on_values(const Graph& graph);

/// The `.pb` files of ONNX's test data. They do not say what kind of message they hold, so the type does.
Datum read_datum(const Bytes& bytes, const Type& type);
std::string serialize_datum(const NamedDatum& datum, const Type& type);

}  // namespace nncv::onnx
