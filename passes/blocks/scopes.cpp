#include <regex>

#include "passes/blocks/blocks.h"

namespace nncv::blocks {
namespace {

constexpr size_t longest_name = 400;

Texts split(std::string_view text, char separator) {
  Texts parts;
  for (const auto part : std::views::split(text, separator))
    if (!part.empty()) parts.emplace_back(std::string_view(part));
  return parts;
}

}  // namespace

bool is_number(std::string_view word) {
  return !word.empty() && !std::ranges::any_of(word, [](char c) { return c < '0' || c > '9'; });
}

Texts common_scope(const Texts& a, const Texts& b) { return {a.begin(), std::ranges::mismatch(a, b).in1}; }

Texts scope_of(const Node& node) {
  // TFLite lists all the nodes that one was fused from.
  const std::string& name = node.origin.node.empty() ? node.name : node.origin.node;
  const Texts folders = split(std::string_view(name).substr(0, std::min(name.find(';'), longest_name)), '/');
  Texts scope;
  for (const std::string& folder : first(folders, std::ssize(folders) - 1)) {
    // PyTorch writes "/layer1/layer1.0/".
    const Texts words = split(folder, '.');
    int64_t repeated = std::ssize(words) - 1;
    while (repeated > 0 && first(words, repeated) != last(scope, repeated)) --repeated;
    scope = concat(std::move(scope), drop(words, repeated));
  }
  return scope;
}

Texts scope_of_weight(std::string_view name) {
  static const std::regex role(R"((.+?)[._/](weights?|bias(es)?|kernel|scale|offset|gamma|beta|[wWb](_\d+)?)(:0)?)");
  static const std::regex made_up(
      R"(onnx::.*|.*[Cc]onst.*|(val|_v|weight|Parameter|initializer|tensor|arg)_?\d*|[\d_.]*)");
  std::string path(name.substr(0, std::min(name.find(';'), longest_name)));
  if (std::regex_match(path, made_up)) return {};
  if (std::smatch parts; std::regex_match(path, parts, role)) path = parts[1].str();
  std::ranges::replace(path, '/', '.');
  return split(path, '.');
}

}  // namespace nncv::blocks
