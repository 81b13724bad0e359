#include "converters/torch/code/identifiers.h"

#include <regex>

#include "converters/torch/code/helpers.h"

namespace nncv::torch {
namespace {

constexpr size_t longest_identifier = 40;

bool is_reserved(const std::string& name) {
  static const std::regex reserved(
      // Python's keywords, and the built-in names that the code uses or linters guard.
      "and|as|assert|async|await|break|class|continue|def|del|elif|else|except|finally|for|from|global|if|import|in|is|"
      "lambda|nonlocal|not|or|pass|raise|return|try|while|with|yield|abs|bool|float|id|input|int|l|len|list|max|min|"
      "range|sum|super|tuple|type|zip|"
      // The file's own.
      "block|device|load|load_file|nn|self|torch|torchvision|"
      // What a module has already.
      "add_module|apply|bfloat16|buffers|call_super_init|children|compile|cpu|cuda|double|dump_patches|eval|extra_repr|"
      "forward|get_(buffer|extra_state|parameter|submodule)|half|ipu|load_state_dict|modules|mtia|named_.*|parameters|"
      "register_.*|requires_grad|set_(extra_state|submodule)|share_memory|state_dict|to|to_empty|train|training|xpu|"
      "zero_grad");
  return std::regex_match(name, reserved) || helpers().contains(name);
}

/// Of a long path, the last words say the most.
std::string tail_of(const std::string& name, size_t length) {
  if (name.size() <= length) return name;
  const size_t start = name.size() - length, word = name.find('_', start);
  return name.substr(word == std::string::npos ? start : word);
}

}  // namespace

std::string identifier(const Texts& words) {
  static const std::regex hump("([a-z])([A-Z])"), gap("[^a-z0-9]+"), loose_ends("^[0-9_]+|_$");
  std::string name =
      std::regex_replace(tail_of(fmt::format("{}", fmt::join(words, "_")), 4 * longest_identifier), hump, "$1_$2");
  for (char& letter : name) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  name = std::regex_replace(tail_of(std::regex_replace(name, gap, "_"), longest_identifier), loose_ends, "");
  return is_reserved(name) ? name + "_" : name;
}

std::string class_name(const Texts& words) {
  std::string name;
  bool begins_word = true;
  for (const char letter : identifier(words)) {
    const bool is_letter = letter >= 'a' && letter <= 'z';
    if (is_letter) name += begins_word ? static_cast<char>(letter - 'a' + 'A') : letter;
    begins_word = !is_letter;
  }
  return name;
}

}  // namespace nncv::torch
