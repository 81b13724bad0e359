#include "formats/io/wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <climits>

#include "graph/base/diagnostic.h"

namespace nncv {
namespace {

using Stream = google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

Stream stream_of(std::string_view message) {
  return Stream(reinterpret_cast<const uint8_t*>(message.data()), static_cast<int>(message.size()));
}

// With no schema, each field that has a length is taken for a message.
bool nests_deeper(std::string_view message, int levels) {
  if (levels < 0) return true;
  Stream stream = stream_of(message);
  while (const uint32_t tag = stream.ReadTag()) {
    int size = 0;
    if (Wire::GetTagWireType(tag) != Wire::WIRETYPE_LENGTH_DELIMITED) {
      if (!Wire::SkipField(&stream, tag)) break;
    } else if (!stream.ReadVarintSizeAsInt(&size) || !stream.Skip(size)) {
      break;
    } else if (nests_deeper(message.substr(stream.CurrentPosition() - size, size), levels - 1)) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::optional<SplitMessage> take_field(std::string_view message, int number) {
  if (message.size() > INT_MAX) return std::nullopt;
  Stream stream = stream_of(message);
  SplitMessage split;
  for (int start = 0; start < std::ssize(message); start = stream.CurrentPosition()) {
    const uint32_t tag = stream.ReadTag();
    if (tag == Wire::MakeTag(number, Wire::WIRETYPE_LENGTH_DELIMITED)) {
      int size = 0;
      if (!stream.ReadVarintSizeAsInt(&size) || !stream.Skip(size)) return std::nullopt;
      split.taken.push_back(message.substr(stream.CurrentPosition() - size, size));
    } else {
      if (!Wire::SkipField(&stream, tag)) return std::nullopt;
      split.rest += message.substr(start, stream.CurrentPosition() - start);
    }
  }
  return split;
}

bool has_field(std::string_view message, int number) {
  Stream stream = stream_of(message);
  for (uint32_t tag = stream.ReadTag(); tag != 0 && Wire::SkipField(&stream, tag); tag = stream.ReadTag())
    if (Wire::GetTagFieldNumber(tag) == number) return true;
  return false;
}

void expect_message_within_limits(std::string_view message) {
  if (message.size() > INT_MAX)
    fail(code::too_large,
         "the file has {} bytes, but Protocol Buffers holds at most 2 GB; save the weights apart, as external data or "
         "HDF5",
         message.size());
  const int levels = Stream::GetDefaultRecursionLimit();
  if (nests_deeper(message, levels))
    fail(code::too_large, "messages are nested more than {} deep, as some 30 subgraphs within each other are", levels);
}

}  // namespace nncv
