#include "inputs/settings.h"

#include "converters/interface.h"
#include "converters/optional_inputs.h"
#include "formats/images/image.h"
#include "formats/io/words.h"
#include "formats/records/elements.h"
#include "formats/records/json_lines.h"
#include "formats/tensors/sound.h"
#include "formats/tensors/tensor_files.h"
#include "inputs/arrangement.h"

namespace nncv {
namespace {

// A list of values may be longer than any path can be, which is no error here.
bool is_path(const std::string& text) {
  std::error_code ignored;
  return text == "-" || std::filesystem::exists(text, ignored);
}

bool looks_like_values(const std::string& text) {
  const Texts parts = comma_separated(lower_case(text));
  return text.starts_with('[') || text.starts_with('(') ||
         (!parts.empty() && (is_numeral(parts[0]) || parts[0] == "true" || parts[0] == "false"));
}

InputSetting::Kind kind_of_source(const std::string& source, bool is_for_text) {
  using enum InputSetting::Kind;
  if (!is_path(source)) {
    const bool is_file_name = is_tensor_file_name(source) || record_format_of(source) || is_sound_file_name(source) ||
                              extension_of(source) == ".txt";
    return !is_file_name && (is_for_text || looks_like_values(source)) ? values : tensors;
  }
  if (holds_records(source) || extension_of(source) == ".txt") return records;
  if (std::filesystem::is_directory(source) || is_tensor_file_name(source)) return tensors;
  if (is_sound_file_name(source)) return sound;
  const Bytes bytes = map_file(source);
  if (is_image(bytes.view)) return image;
  // Text has no zero bytes, and a file of arrays has one in its header.
  return bytes.view.substr(0, 256).contains('\0') ? tensors : records;
}

// A tensor's name, a path and a text may all hold an equals sign.
size_t end_of_name(const Model& model, const std::string& text) {
  if (is_path(text)) return std::string::npos;
  for (size_t mark = text.find('='); mark != std::string::npos; mark = text.find('=', mark + 1)) {
    const std::string name = text.substr(0, mark), source = text.substr(mark + 1);
    const bool is_input = std::ranges::contains(model.graph.inputs, name, &Value::name) || model.aliases.contains(name);
    if (is_input || is_path(source) || looks_like_values(source)) return mark;
  }
  return std::string::npos;
}

JsonArray items_in(const std::string& text, DType dtype) {
  // A text may begin with a bracket too, as "[CLS] hello" does.
  const bool is_array = dtype != DType::string || (text.contains('"') && is_strict_json(text));
  if (text.starts_with('[') && is_array) return parse_json_array(text);
  const Texts items = dtype == DType::string ? Texts{text} : comma_separated(text);
  return {items.size() == 1 ? Ints{} : Ints{std::ssize(items)}, items};
}

}  // namespace

InputSetting parse_setting(const Model& model, const std::string& text) {
  const Values& inputs = model.graph.inputs;
  const Values required = required_inputs(model);
  const size_t mark = end_of_name(model, text);
  if (mark == std::string::npos)
    return {std::nullopt, text, kind_of_source(text, required.size() == 1 && required[0].dtype() == DType::string)};
  const int64_t input = position_of(model, inputs, text.substr(0, mark), "input");
  const std::string source = text.substr(mark + 1);
  return {input, source, kind_of_source(source, inputs[input].dtype() == DType::string)};
}

std::vector<InputSetting> settings_of(const Model& model, const InputOptions& options) {
  return mapped(options.files, [&](const std::string& text) {
    InputSetting setting = parse_setting(model, text);
    if (setting.kind == InputSetting::Kind::sound && options.tables.frame > 0)
      setting.kind = InputSetting::Kind::records;
    return setting;
  });
}

Tensor inline_values(const Value& input, const std::string& text) try {
  const JsonArray array = items_in(text, input.dtype());
  ElementParser parser(input.dtype());
  for (const std::string& item : array.items) parser.add(item);
  Tensor values = parser.take(array.extents);
  if (!input.has_shape()) return values;
  if (values.rank() == 0)
    return values.broadcast(
        mapped(input.shape(), [](const Dim& size) { return size.is_constant() ? size.value() : 1; }));
  return values.reshaped(arranged(input.shape(), array.extents).value_or(array.extents));
} catch (Error& error) {
  error.diagnostics[0].code = code::bad_input;
  error.blame({"input", input.name()});
  throw;
}

}  // namespace nncv
