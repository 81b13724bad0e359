#include "formats/images/pixel_convention.h"
#include "formats/io/words.h"
#include "formats/io/zip.h"
#include "formats/records/labels.h"
#include "formats/tflite/stored.h"

namespace nncv::tflite {
namespace {

constexpr int8_t axis_labels = 2, value_labels = 3;

// Integers hold the pixels themselves, and their quantization does the scaling.
Metadata pixel_scaling(const stored::AboutTensor& about, const Value& input) {
  for (const stored::Processing* processing : tables_in(about.processing()))
    if (const stored::Normalization* step = processing->step_as_Normalization();
        step != nullptr && is_float(input.dtype()))
      return as_onnx_metadata({.range = byte_range,
                               .mean = copy_of<double>(step->mean()),
                               .deviation = copy_of<double>(step->deviation())});
  return {};
}

// An archive counts its offsets from its own start or from the file's. Its last record has the size and the offset of
// the directory that ends there.
Bytes appended_archive(const Bytes& file) {
  constexpr size_t record_size = 22;
  const size_t end = file.view.rfind("PK\5\6");
  if (end == std::string_view::npos || file.view.size() - end < record_size) return file;
  const Ints directory = Tensor::view(DType::uint32, {2}, file.view.substr(end + 12, 8), file.owner).integers();
  return file.part(file.view.substr(std::max<int64_t>(static_cast<int64_t>(end) - directory[0] - directory[1], 0)));
}

Metadata attached_labels(const StoredFile& file, const std::string& name) {
  for (const ZipMember& member : read_zip(appended_archive(file.bytes))) {
    if (member.name != name) continue;
    Texts labels;
    for (const auto line : std::views::split(member.bytes.view, '\n')) {
      const std::string_view text(line);
      labels.emplace_back(trimmed(text.substr(0, text.find('\r'))));
    }
    while (!labels.empty() && labels.back().empty()) labels.pop_back();
    return labels_as_metadata(labels);
  }
  fail(code::damaged_file, "the labels in {} are missing", name);
}

Metadata use_in(const StoredFile& file, std::string_view stored_about, const Graph& graph) {
  // A copy is aligned.
  const std::string bytes(stored_about);
  if (!verifier_for(bytes).VerifyBuffer<stored::About>(nullptr)) fail(code::damaged_file, "the metadata is damaged");
  const auto subgraphs = tables_in(flatbuffers::GetRoot<stored::About>(bytes.data())->subgraphs());
  if (subgraphs.empty()) return {};
  const auto inputs = tables_in(subgraphs[0]->inputs());
  Metadata pixels = inputs.empty() || graph.inputs.empty() ? Metadata() : pixel_scaling(*inputs[0], graph.inputs[0]);
  for (const stored::AboutTensor* output : tables_in(subgraphs[0]->outputs()))
    for (const stored::Attachment* attachment : tables_in(output->attachments()))
      if (attachment->kind() == axis_labels || attachment->kind() == value_labels)
        return concat(pixels, attached_labels(file, text_of(attachment->name())));
  return pixels;
}

}  // namespace

Metadata described_use(const StoredFile& file, const Graph& graph) {
  Metadata use;
  for (const stored::Label* label : tables_in(file.root->metadata())) {
    const std::string name = text_of(label->name());
    if (name == description.second)
      use = concat(concat(use, {description}), use_in(file, file.buffer(label->index()).view, graph));
    if (name.starts_with(own_metadata))
      use.emplace_back(name.substr(own_metadata.size()), file.buffer(label->index()).view);
  }
  return use;
}

}  // namespace nncv::tflite
