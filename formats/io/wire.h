#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nncv {

/// A Protocol Buffers message with one length-delimited field taken out.
struct SplitMessage {
  std::string rest;
  /// Each occurrence of the field, where it lies in the original.
  std::vector<std::string_view> taken;
};

/// Parsing a message copies all of it, so weights are taken out first and stay where they are mapped.
/// Gives nothing for bytes that are no whole message.
std::optional<SplitMessage> take_field(std::string_view message, int number);

bool has_field(std::string_view message, int number);

/// Protocol Buffers does not say why it cannot parse a message. This refuses one that is only too large or too deep.
void expect_message_within_limits(std::string_view message);

}  // namespace nncv
