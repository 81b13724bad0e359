#include "formats/tflite/stored.h"

namespace nncv::tflite {

bool recognizes(std::string_view bytes) { return bytes.size() >= 8 && bytes.substr(4, 4) == stored::FileIdentifier(); }

flatbuffers::Verifier verifier_for(std::string_view bytes) {
  return flatbuffers::Verifier{reinterpret_cast<const uint8_t*>(bytes.data()),
                               std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1),
                               {.max_tables = static_cast<uint32_t>(std::min<size_t>(bytes.size(), INT32_MAX))}};
}

StoredFile::StoredFile(Bytes whole) : bytes(std::move(whole)) {
  flatbuffers::Verifier verifier = verifier_for(bytes.view);
  if (!stored::VerifyFileBuffer(verifier)) fail(code::damaged_file, "the TFLite file is cut off or damaged");
  root = stored::GetFile(bytes.view.data());
  if (root->version() != 3)
    fail(code::unsupported, "the file has version {} of TFLite's schema, and not 3", root->version());
  buffers_ = tables_in(root->buffers());
}

Bytes StoredFile::buffer(int64_t index) const {
  if (index == 0 && buffers_.empty()) return {};
  const stored::Buffer& found = *item_at(buffers_, index, "buffer");
  return bytes_at(found.data(), found.offset(), found.size());
}

Bytes StoredFile::bytes_at(const flatbuffers::Vector<uint8_t>* inside, uint64_t offset, uint64_t size) const {
  if (offset < 2)
    return inside != nullptr ? bytes.part({reinterpret_cast<const char*>(inside->data()), inside->size()}) : Bytes();
  if (offset > bytes.view.size() || size > bytes.view.size() - offset)
    fail(code::damaged_file, "the file is cut off: it has {} bytes, and a buffer of {} begins at {}", bytes.view.size(),
         size, offset);
  return bytes.part(bytes.view.substr(offset, size));
}

}  // namespace nncv::tflite
