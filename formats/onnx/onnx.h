#pragma once

#include "formats/options.h"
#include "graph/tensors/datum.h"

namespace nncv::onnx {

/// The dialect of ONNX's default domain. Any other domain is a dialect of its own name.
inline constexpr std::string_view dialect = "onnx";
inline constexpr std::string_view ml_dialect = "ai.onnx.ml";
/// ONNX Runtime's own ops, and the one that it puts into the default domain.
inline constexpr std::string_view vendor_dialect = "com.microsoft";
inline constexpr std::string_view misplaced_vendor_op = "SimplifiedLayerNormalization";

bool recognizes(std::string_view bytes);
Model read(const Bytes& bytes, const Path& path, const ReadOptions& options);
/// Weights go to a file beside the model, named after it with ".data" added, if the model says so or one file
/// cannot hold them.
void write(const Model& model, const Path& path);

/// The `.pb` files of ONNX's test data. They do not say what kind of message they hold, so the type does.
Datum read_datum(const Bytes& bytes, const Type& type);
std::string serialize_datum(const NamedDatum& datum, const Type& type);

}  // namespace nncv::onnx
