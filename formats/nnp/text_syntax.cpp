#include <absl/strings/escaping.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <climits>

#include "formats/nnp/text_message.h"
#include "graph/base/limits.h"

namespace nncv::nnp {
namespace {

namespace io = google::protobuf::io;
using io::Tokenizer;

class Parser : io::ErrorCollector {
 public:
  Parser(std::string_view text, std::string_view file)
      : file_(file), stream_(text.data(), static_cast<int>(text.size())), tokens_(&stream_, this) {
    tokens_.set_comment_style(Tokenizer::SH_COMMENT_STYLE);
    tokens_.set_allow_f_after_float(true);
    advance();
  }

  /// Reads fields up to a closing bracket. The end of the text is the empty one.
  Message message(std::string_view closing, int depth) {
    if (depth > limits::nesting)
      fail(code::too_large, "{}, line {}: messages are nested more than {} deep", file_, tokens_.current().line + 1,
           limits::nesting);
    Message result;
    while (!take(closing)) {
      if (!is(Tokenizer::TYPE_IDENTIFIER)) expected("a field's name");
      const std::string name = advance();
      take(":");
      if (take("[")) {
        for (bool is_first = true; !take("]"); is_first = false) {
          if (!is_first && !take(",")) expected("a comma");
          value(result, name, depth);
        }
      } else {
        value(result, name, depth);
      }
      if (!take(",")) take(";");
    }
    return result;
  }

 private:
  void value(Message& into, const std::string& name, int depth) {
    if (take("{")) return into.fields.push_back(message_field(name, message("}", depth + 1)));
    if (take("<")) return into.fields.push_back(message_field(name, message(">", depth + 1)));
    const Field::Kind kind = is(Tokenizer::TYPE_STRING) ? Field::Kind::strings : Field::Kind::words;
    if (into.fields.empty() || into.fields.back().name != name || into.fields.back().kind != kind)
      into.fields.emplace_back(name, kind);
    into.fields.back().values.push_back(kind == Field::Kind::strings ? string() : word());
  }

  std::string string() {
    std::string text;
    while (is(Tokenizer::TYPE_STRING)) Tokenizer::ParseStringAppend(advance(), &text);
    return text;
  }

  std::string word() {
    const std::string sign = take("-") ? "-" : "";
    if (is(Tokenizer::TYPE_SYMBOL) || is(Tokenizer::TYPE_END)) expected("a value");
    return sign + advance();
  }

  [[nodiscard]] bool is(Tokenizer::TokenType type) const { return tokens_.current().type == type; }

  bool take(std::string_view token) {
    if (tokens_.current().text != token) return false;
    advance();
    return true;
  }

  std::string advance() {
    std::string token = tokens_.current().text;
    tokens_.Next();
    if (!fault_.empty()) fail(code::damaged_file, "{}, {}", file_, fault_);
    return token;
  }

  [[noreturn]] void expected(std::string_view what) const {
    if (is(Tokenizer::TYPE_END)) fail(code::damaged_file, "{} is cut off", file_);
    fail(code::damaged_file, "{}, line {}: expected {}, but found {:.40}", file_, tokens_.current().line + 1, what,
         tokens_.current().text);
  }

  void RecordError(int line, io::ColumnNumber, absl::string_view message) override {
    if (fault_.empty()) fault_ = fmt::format("line {}: {}", line + 1, std::string(message));
  }

  std::string_view file_;
  std::string fault_;
  io::ArrayInputStream stream_;
  Tokenizer tokens_;
};

void print(const Message& message, const std::string& indent, std::string& text) {
  for (const Field& field : message.fields) {
    for (const std::string& value : field.values) {
      const bool is_word = field.kind == Field::Kind::words;
      text += fmt::format("{}{}: {}\n", indent, field.name, is_word ? value : '"' + absl::CEscape(value) + '"');
    }
    if (field.kind != Field::Kind::message) continue;
    text += indent + field.name + " {\n";
    print(field.message, indent + "  ", text);
    text += indent + "}\n";
  }
}

}  // namespace

Message parse_text(std::string_view text, std::string_view file) {
  if (text.size() > INT_MAX) fail(code::too_large, "{} has more than 2 GB of text", file);
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return Parser(text, file).message("", 0);
}

std::string print_text(const Message& message) {
  std::string text;
  print(message, "", text);
  return text;
}

}  // namespace nncv::nnp
