// Between the doc strings and metadata of ONNX's messages and a model's notes.
#pragma once

#include "formats/onnx/protos.h"

namespace nncv::onnx {

inline constexpr std::string_view metadata_prefix = "metadata:";

/// Of a node, a graph, a weight or a value.
template <class Message>
Metadata notes_in(const Message& message) {
  Metadata notes;
  if (!message.doc_string().empty()) notes.emplace_back("doc", message.doc_string());
  for (const auto& entry : message.metadata_props())
    notes.emplace_back(fmt::format("{}{}", metadata_prefix, entry.key()), entry.value());
  return notes;
}

template <class Message>
void write_notes(const Metadata& notes, Message& message) {
  for (const auto& [key, text] : notes) {
    if (key == "doc") message.set_doc_string(text);
    if (!key.starts_with(metadata_prefix)) continue;
    auto& entry = *message.add_metadata_props();
    entry.set_key(key.substr(metadata_prefix.size()));
    entry.set_value(text);
  }
}

/// With the denotations of its type, which must have been written first.
Metadata notes_on_value(const proto::ValueInfoProto& info);
void write_notes_on_value(const Metadata& notes, proto::ValueInfoProto& info);

/// A model's own metadata are no notes, but `Model::metadata`.
Metadata notes_on_model(const proto::ModelProto& model);
void write_notes_on_model(const Metadata& notes, proto::ModelProto& model);

}  // namespace nncv::onnx
