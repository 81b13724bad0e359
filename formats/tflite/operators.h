// The numbers of the builtin ops, and the fields of their options.
#pragma once

#include "formats/tflite/stored.h"

namespace nncv::tflite {

/// A custom op's is its own.
std::string op_name(const stored::Code& code);

/// An option that is 0 gives no attribute.
Attributes read_options(const StoredFile& file, const std::string& op, const stored::Operator& entry);

int32_t builtin_number(const std::string& op);

struct StoredOptions {
  uint8_t kind = 0;
  flatbuffers::Offset<stored::Opaque> table = {};
};
/// No op that is raised has a list or a text among them.
StoredOptions write_options(flatbuffers::FlatBufferBuilder& out, const Node& node);

}  // namespace nncv::tflite
