#include "formats/io/json_text.h"

#include <simdjson.h>

#include "graph/base/diagnostic.h"

namespace nncv {

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text); }

std::string json_string(std::string_view text) {
  if (!is_utf8(text)) fail(code::unsupported, "JSON cannot hold {:?}, which is not UTF-8", text);
  simdjson::builder::string_builder builder(text.size() + 2);
  builder.escape_and_append_with_quotes(text);
  return std::string(std::string_view(builder.view()));
}

std::string json_fault(const std::exception& error) {
  const std::string message = error.what();
  return message.substr(message.find(' ') + 1);
}

}  // namespace nncv
