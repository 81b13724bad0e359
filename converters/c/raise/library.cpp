#include "converters/c/raise/library.h"

#include <map>
#include <ranges>

#include "formats/c/syntax.h"

namespace nncv::c {
namespace {

constexpr std::array<std::string_view, 8> sources = {
#include "converters/c/raise/kernels/elementwise.inc"
    ,
#include "converters/c/raise/kernels/layout.inc"
    ,
#include "converters/c/raise/kernels/matrix.inc"
    ,
#include "converters/c/raise/kernels/normalization.inc"
    ,
#include "converters/c/raise/kernels/recurrent.inc"
    ,
#include "converters/c/raise/kernels/reduction.inc"
    ,
#include "converters/c/raise/kernels/scalars.inc"
    ,
#include "converters/c/raise/kernels/windows.inc"
};

const std::set<std::string_view> float_functions = {
    "acosf",      "acoshf", "asinf", "asinhf", "atanf", "atanhf", "ceilf", "cosf",   "coshf",
    "erfcf",      "erff",   "expf",  "expm1f", "fabsf", "floorf", "fmodf", "log1pf", "logf",
    "nearbyintf", "powf",   "sinf",  "sinhf",  "sqrtf", "tanf",   "tanhf"};

constexpr std::string_view for_integers = "integer_";

struct Definition {
  /// As in "nn_gather_T_S".
  std::string_view pattern;
  std::string_view text;
};

std::string_view word_at(std::string_view text, size_t start) {
  return text.substr(start, text.find_first_of("(;, ", start) - start);
}

// "gather" for "nn_gather_T_S".
std::string_view plain_name(std::string_view word) {
  word.remove_prefix(own_prefix.size());
  return word.substr(0, word.find_first_of("FTSR") - 1);
}

const Definition& definition_of(std::string_view name, const Instance& instance) {
  static const auto by_name = [] {
    std::map<std::string_view, Definition> all;
    for (const std::string_view source : sources) {
      for (const auto part : std::views::split(source.substr(1, source.size() - 2), std::string_view("\n\n"))) {
        const std::string_view text(part);
        const std::string_view pattern =
            word_at(text, text.contains("typedef") ? text.rfind(own_prefix) : text.find(own_prefix));
        all[plain_name(pattern)] = {pattern, text};
      }
    }
    return all;
  }();
  const auto special = by_name.find(fmt::format("{}{}", for_integers, name));
  return special != by_name.end() && !is_float(instance.first) ? special->second : by_name.at(name);
}

std::optional<DType> type_for(std::string_view letter, const Instance& instance) {
  if (letter == "T") return instance.first;
  if (letter == "S") return instance.second;
  return letter == "R" ? std::optional(instance.result) : std::nullopt;
}

}  // namespace

Kernel Library::use(std::string_view name, const Instance& instance) {
  const std::string_view text = definition_of(name, instance).text;
  const std::string_view signature = text.substr(0, text.find('{'));
  const size_t settings = signature.find("const nn_");
  return {
      instantiate(name, instance),
      settings == std::string_view::npos ? "" : std::string(word_at(signature, signature.find(own_prefix, settings))),
      signature.contains("static bool")};
}

std::string Library::instantiate(std::string_view name, const Instance& instance) {
  const auto& [pattern, text] = definition_of(name, instance);
  std::string full_name = fmt::format("{}{}", own_prefix, name);
  full_name += expanded_name(pattern.substr(own_prefix.size() + plain_name(pattern).size()), instance);
  if (!written_.insert(full_name).second) return full_name;

  std::string code(text);
  for (size_t cast = code.find("(U)"); is_float(instance.first) && cast != std::string::npos; cast = code.find("(U)"))
    code.erase(cast, 3);
  code = with_words(code,
                    [&](std::string_view word) { return word == pattern ? full_name : expanded_word(word, instance); });
  text_ += code + "\n\n";
  return full_name;
}

// "_f32_i64" for "_T_S".
std::string Library::expanded_name(std::string_view pattern, const Instance& instance) {
  std::string name;
  for (size_t k = 1; k < pattern.size(); k += 2) {
    const auto dtype = type_for(pattern.substr(k, 1), instance);
    name += "_" + (dtype ? short_name(*dtype) : instantiate(instance.function, instance).substr(own_prefix.size()));
  }
  return name;
}

std::string Library::expanded_word(std::string_view word, const Instance& instance) {
  if (const auto dtype = type_for(word, instance)) return type_name(*dtype);
  if (word == "U") return bits_of(instance.first) > 32 ? "uint64_t" : "uint32_t";
  if (word == "nn_F") return instantiate(instance.function, instance);
  if (word.starts_with(own_prefix)) return instantiate(plain_name(word), instance);
  if (instance.first == DType::float64 && float_functions.contains(word)) word.remove_suffix(1);
  return std::string(word);
}

}  // namespace nncv::c
