#include "inputs/arrays.h"

#include "formats/io/words.h"
#include "formats/tensors/raw.h"
#include "formats/tensors/tensor_files.h"
#include "inputs/arrangement.h"
#include "inputs/records/samples.h"

namespace nncv {
namespace {

/// The output that an array is for, if the model has not been cut down to others.
std::optional<int64_t> output_named(const Model& model, const Values& outputs, const std::string& name,
                                    const std::string& file) {
  const Texts names = array_names(outputs);
  const bool is_alias = model.aliases.contains(name) && !std::ranges::contains(names, name);
  const std::string& own_name = is_alias ? model.aliases.at(name) : name;
  if (const auto found = std::ranges::find(names, own_name); found != names.end()) return found - names.begin();
  if (std::ranges::contains(model.own_outputs, own_name)) return std::nullopt;
  fail(code::usage, "{} holds the array \"{}\", which names none of the outputs {}", file, name, names);
}

}  // namespace

bool is_unnamed(const NamedDatum& item) { return item.name.empty() || item.name.starts_with("arr_"); }

bool is_raw(const Path& path) { return extension_of(path) == ".bin"; }

Tensor read_raw(const Path& path, const Value& value) {
  const Bytes bytes = map_file(path);
  if (value.dtype() == DType::string || value.dtype() == DType::undefined || !value.type().is_tensor())
    fail(code::bad_input, "a raw file cannot hold \"{}\", which is {}", value.name(), value.type().dtype_text());
  const int64_t count =
      std::ssize(bytes.view) * 8 / std::min<int64_t>(bits_of(value.dtype()), 8) / size_of(value.dtype());
  const auto extents = value.type().is_fixed() ? value.extents() : arranged(value.shape(), {count});
  if (!extents)
    fail(code::bad_input, "the {} bytes of {} do not say what shape \"{}\", {}, has; give it with --shape",
         bytes.view.size(), path.string(), value.name(), value.type());
  try {
    return from_raw_data(value.dtype(), *extents, bytes);
  } catch (Error& error) {
    error.blame({"file", path.string()});
    throw;
  }
}

Data read_expected(const Model& model, const Values& outputs, const std::string& path) {
  if (is_raw(path) && outputs.size() == 1) return {read_raw(path, outputs[0])};
  if (record_format_of(path))
    return listed<Datum>(read_batch({model, outputs, iota(0, std::ssize(outputs))}, path, {}));
  const std::vector<NamedDatum> items = read_tensor_files(path, outputs, "output");
  const auto is_in_order = [&](const NamedDatum& item) {
    return is_unnamed(item) && !std::ranges::contains(outputs, item.name, &Value::name);
  };
  if (std::filesystem::is_directory(path) || std::ranges::all_of(items, is_in_order))
    return mapped(items, &NamedDatum::datum);

  std::map<int64_t, Datum> by_output;
  for (const NamedDatum& item : items)
    if (const auto k = output_named(model, outputs, item.name, path); k && !by_output.emplace(*k, item.datum).second)
      fail(code::usage, "{} holds two arrays for the output \"{}\"", path, outputs[*k].name());
  return mapped(iota(0, std::ssize(outputs)), [&](int64_t k) {
    if (!by_output.contains(k))
      fail(code::values_differ, "{} holds no array for the output \"{}\"; --output picks those to compare", path,
           outputs[k].name());
    return by_output.at(k);
  });
}

}  // namespace nncv
