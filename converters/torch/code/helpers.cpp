#include "converters/torch/code/helpers.h"

#include <ranges>

namespace nncv::torch {

const std::map<std::string, std::string>& helpers() {
  static const auto table = [] {
    constexpr std::string_view source =
#include "converters/torch/code/helpers.py.inc"
        ;
    constexpr std::string_view start = "\n\n\ndef ";
    std::map<std::string, std::string> by_name;
    for (const auto piece : std::views::split(source.substr(0, source.size() - 1), start) | std::views::drop(1)) {
      const std::string text(std::string_view{piece});
      by_name[text.substr(0, text.find('('))] = "def " + text + "\n";
    }
    return by_name;
  }();
  return table;
}

}  // namespace nncv::torch
