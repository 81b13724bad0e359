#include "formats/onnx/notes.h"

#include "graph/base/numbers.h"

namespace nncv::onnx {
namespace {

std::string denotation_key(int axis) { return fmt::format("denotation:{}", axis); }

}  // namespace

Metadata notes_on_value(const proto::ValueInfoProto& info) {
  Metadata notes = notes_in(info);
  if (info.type().has_denotation()) notes.emplace_back("denotation", info.type().denotation());
  const auto& axes = info.type().tensor_type().shape().dim();
  for (int k = 0; k < axes.size(); ++k)
    if (axes[k].has_denotation()) notes.emplace_back(denotation_key(k), axes[k].denotation());
  return notes;
}

void write_notes_on_value(const Metadata& notes, proto::ValueInfoProto& info) {
  write_notes(notes, info);
  for (const auto& [key, text] : notes) {
    if (key == "denotation" && info.has_type()) info.mutable_type()->set_denotation(text);
    for (int k = 0; k < info.type().tensor_type().shape().dim_size(); ++k)
      if (key == denotation_key(k))
        info.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim(k)->set_denotation(text);
  }
}

Metadata notes_on_model(const proto::ModelProto& model) {
  Metadata notes = {{"doc", model.doc_string()},
                    {"domain", model.domain()},
                    {"version", model.model_version() != 0 ? fmt::to_string(model.model_version()) : ""}};
  std::erase_if(notes, [](const auto& note) { return note.second.empty(); });
  return notes;
}

void write_notes_on_model(const Metadata& notes, proto::ModelProto& model) {
  for (const auto& [key, text] : notes) {
    if (key == "doc") model.set_doc_string(text);
    if (key == "domain") model.set_domain(text);
    if (key == "version") model.set_model_version(parse_number<int64_t>(text).value_or(0));
  }
}

}  // namespace nncv::onnx
