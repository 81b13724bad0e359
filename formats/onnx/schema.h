// What ONNX's own library says of its ops. Filling its registry takes a while, so only what needs it asks.
#pragma once

#include "formats/onnx/onnx.h"

namespace nncv::onnx {

/// Ops on trial, which ONNX defines by bodies.
inline constexpr std::string_view preview_dialect = "ai.onnx.preview";
inline constexpr std::string_view subgraph_dialect = "nncv.subgraph";

inline constexpr int64_t oldest_written_opset = 7;
inline constexpr int64_t newest_opset = 27;
inline constexpr int64_t newest_ml_opset = 5;

/// The body by which ONNX defines a node's op for inputs of these types, if it has one. Where the body uses
/// one of the node's subgraphs, it has a node of `subgraph_dialect` whose op is that subgraph's name.
std::optional<Function> standard_function(const Node& node, const std::vector<Type>& input_types, int64_t opset);

/// The ops that ONNX defines by a body, at its newest opset.
Texts standard_function_names();

/// Whether a node's domain has its op, at any opset.
bool has_schema(const Node& node);

/// Whether an op belongs to `ai.onnx.ml`.
bool is_ml_op(const std::string& op);

/// Whether the default domain has an op at an opset.
bool has_op(const std::string& op, int64_t opset);

/// Why an opset cannot hold a node, whose values have their types; nothing if it can.
std::optional<std::string> objection_to(const Node& node, int64_t opset);

/// What ONNX's checker and its strict shape inference find wrong with a file; nothing if it passes.
std::optional<std::string> full_check(const Path& path);

}  // namespace nncv::onnx
