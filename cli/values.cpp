#include "cli/values.h"

#include "formats/io/words.h"
#include "formats/text/types.h"
#include "graph/base/numbers.h"
#include "jobs/convert.h"

namespace nncv::cli {
namespace {

std::optional<Dim> parse_size(std::string entry, std::string_view shape) {
  std::erase(entry, ' ');
  const auto number = parse_number<int64_t>(entry);
  if (entry == "?" || number == -1) return std::nullopt;
  if (number && *number >= 0) return *number;
  const auto size = text::parse_size(entry);
  if (!size) fail(code::usage, "\"{}\" in the shape {} is no size, symbol, expression, -1 or ?", entry, shape);
  return size;
}

}  // namespace

ShapeSetting parse_shape(const std::string& text) {
  const size_t mark = text.rfind('=');
  const std::string shape = text.substr(mark + 1);
  ShapeSetting setting;
  if (mark != std::string::npos) setting.input = text.substr(0, mark);
  const bool uses_x = !shape.contains(',') && shape.find_first_of("0123456789?") != std::string::npos &&
                      shape.find_first_of("+*/(") == std::string::npos;
  for (const auto entry : std::views::split(shape, uses_x ? 'x' : ','))
    setting.sizes.push_back(parse_size({entry.begin(), entry.end()}, shape));
  return setting;
}

SymbolSetting parse_symbol(const std::string& text) {
  const size_t mark = text.rfind('=');
  const auto size = parse_number<int64_t>(text.substr(mark + 1));
  if (mark == std::string::npos || !size || *size < 0)
    fail(code::usage, "--dim takes a symbol and a size, as in N=4, not \"{}\"", text);
  return {text.substr(0, mark), *size};
}

Renaming parse_renaming(const std::string& text) {
  const size_t mark = text.rfind('=');
  if (mark == std::string::npos || mark == 0 || mark + 1 == text.size())
    fail(code::usage, "--rename takes two names, as in input.1=image, not \"{}\"", text);
  return {text.substr(0, mark), text.substr(mark + 1)};
}

Carry parse_carry(const std::string& text) {
  const size_t mark = text.find('=');
  if (mark == std::string::npos) fail(code::usage, "--carry takes OUTPUT=INPUT, not \"{}\"", text);
  return {text.substr(0, mark), text.substr(mark + 1)};
}

int64_t parse_token(const std::string& text) {
  const auto token = parse_number<int64_t>(text);
  if (!token || *token < 0) fail(code::usage, "--end-token takes the id of a token, not \"{}\"", text);
  return *token;
}

int64_t parse_batch(const std::string& text) {
  if (text == "dynamic") return ConvertOptions::any_batch;
  const int64_t size = parse_number<int64_t>(text).value_or(0);
  if (size < 1) fail(code::usage, "--batch takes \"dynamic\" or a number from 1, not \"{}\"", text);
  return size;
}

Selection::Shard parse_shard(const std::string& text) {
  const size_t slash = text.find('/');
  const auto index = parse_number<int64_t>(text.substr(0, slash)),
             count = parse_number<int64_t>(text.substr(slash + 1));
  if (slash == std::string::npos || !index || !count || *count < 1 || *index < 0 || *index > *count)
    fail(code::usage, "--shard takes K/N, with K from 0 to N-1 or from 1 to N, not \"{}\"", text);
  return {*index % *count, *count};
}

Reals parse_numbers(std::string_view flag, const std::string& text) {
  return mapped(comma_separated(text), [&](const std::string& part) {
    const auto number = parse_number<double>(part);
    if (!number || !std::isfinite(*number))
      fail(code::usage, "{} takes numbers, as in 0.5,0.4,0.3, not \"{}\"", flag, text);
    return *number;
  });
}

std::string parse_extension(const std::string& text) {
  format_writing("." + text, text);
  return "." + text;
}

ConversionTarget parse_target(const std::string& text) {
  for (const Format& format : all_formats())
    for (const std::string& runtime : format.writing.runtimes)
      if (text == fmt::format("{}-{}", format.name, runtime)) return {.format = &format, .runtime = runtime};
  const size_t colon = text.find(':');
  const std::string name = text.substr(0, colon);
  const Format& format = format_writing("." + name, name);
  if (colon == std::string::npos) return {&format};
  const int opset = parse_number<int>(text.substr(colon + 1)).value_or(-1);
  const auto [oldest, newest] = std::pair(format.writing.oldest_opset, format.writing.newest_opset);
  if (newest == 0) fail(code::usage, "--target {} takes no opset, as \"{}\" has", name, text);
  if (opset < oldest || opset > newest)
    fail(code::usage, "--target takes a format, or {0}:{1} to {0}:{2}, not \"{3}\"", name, oldest, newest, text);
  return {&format, {.opset = opset}};
}

void parse_device(const std::string& text, RunOptions& options) {
  using enum DeviceKind;
  static const std::map<std::string, DeviceKind> kinds = {{"cpu", cpu}, {"reference", reference}, {"cuda", cuda}};
  constexpr std::string_view prefix = "cuda:";
  const auto card = text.starts_with(prefix) ? parse_number<uint16_t>(text.substr(prefix.size())) : std::nullopt;
  if (!card && !kinds.contains(text))
    fail(code::usage, "--device takes cpu, reference, cuda or cuda:N, not \"{}\"", text);
  options.device = card ? cuda : kinds.at(text);
  options.card = card.value_or(0);
}

}  // namespace nncv::cli
