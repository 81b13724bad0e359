// What the parts of the reader and the writer share of the file's own tables.
#pragma once

#include "formats/tflite/file_generated.h"
#include "formats/tflite/tflite.h"

namespace nncv::tflite {

/// A list that a file leaves out is empty.
template <class T, class Stored>
std::vector<T> copy_of(const flatbuffers::Vector<Stored>* list) {
  std::vector<T> items;
  for (uint32_t k = 0; list != nullptr && k < list->size(); ++k) items.push_back(list->Get(k));
  return items;
}

template <class Table>
std::vector<const Table*> tables_in(const flatbuffers::Vector<flatbuffers::Offset<Table>>* list) {
  return copy_of<const Table*>(list);
}

inline std::string text_of(const flatbuffers::String* text) { return text != nullptr ? text->str() : ""; }

template <class T>
const T& item_at(const std::vector<T>& items, int64_t index, std::string_view what) {
  if (index < 0 || index >= std::ssize(items))
    fail(code::damaged_file, "there is no {} {}, but only {}", what, index, items.size());
  return items[index];
}

/// A file whose tables have been verified.
class StoredFile {
 public:
  explicit StoredFile(Bytes whole);

  [[nodiscard]] Bytes buffer(int64_t index) const;
  /// Past 2 GB, bytes lie after the tables. An offset under 2 says that they do not.
  [[nodiscard]] Bytes bytes_at(const flatbuffers::Vector<uint8_t>* inside, uint64_t offset, uint64_t size) const;

  Bytes bytes;
  const stored::File* root;

 private:
  std::vector<const stored::Buffer*> buffers_;
};

flatbuffers::Verifier verifier_for(std::string_view bytes);

/// Undefined for a handle or a list.
DType dtype_of(const stored::Tensor& tensor);
/// Nothing for a type that TFLite lacks.
std::optional<int8_t> number_of(DType dtype);
std::optional<Quantization> quantization_of(const stored::Tensor& tensor);
Tensor contents_of(const stored::Tensor& tensor, const Bytes& bytes);

/// Begins the names of the buffers in which nncv keeps a model's metadata.
inline constexpr std::string_view own_metadata = "nncv:";
/// Labels and the scaling of pixels.
Metadata described_use(const StoredFile& file, const Graph& graph);

/// Has the ops of variables and tables take and give plain values. `setup` is the subgraph that fills those.
void resolve_resources(Model& model, const std::optional<Graph>& setup);

}  // namespace nncv::tflite
