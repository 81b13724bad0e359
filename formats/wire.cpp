#include "formats/wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <climits>

namespace nncv {

std::optional<SplitMessage> take_field(std::string_view message, int number) {
  using Wire = google::protobuf::internal::WireFormatLite;
  if (message.size() > INT_MAX) return std::nullopt;
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(message.data()),
                                                static_cast<int>(message.size()));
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

}  // namespace nncv
