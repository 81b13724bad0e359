#include "validators/inputs.h"

#include "converters/interface.h"
#include "formats/tensors/tensor_files.h"
#include "validators/compare.h"

namespace nncv {
namespace {

// NumPy makes float64 and int64 unasked, so floats are rounded to the input's type, and others converted if no value
// changes.
Tensor with_dtype(const Tensor& given, const Value& input) {
  if (given.dtype() == input.dtype() || input.dtype() == DType::undefined) return given;
  if (given.dtype() != DType::string && input.dtype() != DType::string) {
    const Tensor converted = given.cast(input.dtype());
    if ((is_float(given.dtype()) && is_float(input.dtype())) || !compare(converted, given, {0, 0}).difference)
      return converted;
  }
  fail(code::bad_input, "the input \"{}\" is {}, which cannot hold the {} values given", input.name(), input.dtype(),
       given.dtype());
}

Datum fitted(const Datum& given, const Value& input) {
  if (!input.type().is_tensor()) {
    if (given.is<Tensor>() && input.type().container != Container::tensor)
      fail(code::bad_input, "the input \"{}\" is {}, but a tensor is given", input.name(), input.type().dtype_text());
    return given;
  }
  const Tensor tensor = with_dtype(given.tensor(), input);
  const auto fits = [](const Dim& dim, int64_t extent) { return !dim.is_constant() || dim == extent; };
  if (input.has_shape() && !std::ranges::equal(input.shape(), tensor.extents(), fits))
    fail(code::bad_input, "the input \"{}\" has shape {}, but {} is given", input.name(), input.shape(),
         tensor.extents());
  return tensor;
}

// np.savez calls arrays that were given no name arr_0, arr_1 and so on.
bool is_unnamed(const NamedDatum& item) { return item.name.empty() || item.name.starts_with("arr_"); }

// Both a tensor's name and a path may hold an equals sign.
std::pair<std::string, Path> split_setting(const std::string& setting) {
  for (size_t mark = setting.find('='); mark != std::string::npos; mark = setting.find('=', mark + 1))
    if (std::filesystem::exists(setting.substr(mark + 1))) return {setting.substr(0, mark), setting.substr(mark + 1)};
  return {"", setting};
}

}  // namespace

std::vector<std::optional<Datum>> read_inputs(const Model& model, const Texts& settings) {
  const Values& inputs = model.graph.inputs;
  std::vector<std::optional<Datum>> data(inputs.size());
  const auto give = [&](size_t k, const Datum& datum) { data[k] = fitted(datum, inputs[k]); };
  for (const std::string& setting : settings) {
    const auto [name, path] = split_setting(setting);
    if (!name.empty()) {
      const int64_t k = position_of(model, inputs, name, "input");
      const std::vector<NamedDatum> items = read_tensor_files(path, {inputs[k]}, "input");
      const auto item = items.size() == 1 ? items.begin() : std::ranges::find(items, name, &NamedDatum::name);
      if (item == items.end()) fail(code::bad_input, "{} holds no array \"{}\"", path.string(), name);
      give(k, item->datum);
      continue;
    }
    for (const NamedDatum& item : read_tensor_files(path, inputs, "input")) {
      const bool by_order = is_unnamed(item) && !std::ranges::contains(inputs, item.name, &Value::name);
      const size_t k = by_order ? std::ranges::find_if_not(data, &std::optional<Datum>::has_value) - data.begin()
                                : position_of(model, inputs, item.name, "input");
      if (k == inputs.size()) fail(code::usage, "more arrays are given than the model's {} inputs", inputs.size());
      give(k, item.datum);
    }
  }
  return data;
}

Data read_expected(const Model& model, const std::string& path) {
  const Values& outputs = model.graph.outputs;
  const std::vector<NamedDatum> items = read_tensor_files(path, outputs, "output");
  const auto resolved = [&](const NamedDatum& item) {
    return model.aliases.contains(item.name) && !std::ranges::contains(outputs, item.name, &Value::name)
               ? model.aliases.at(item.name)
               : item.name;
  };
  const auto is_named = [&](const Value& output) { return std::ranges::contains(items, output.name(), resolved); };
  if (!std::ranges::all_of(outputs, is_named)) return mapped(items, &NamedDatum::datum);
  return mapped(outputs, [&](const Value& output) { return std::ranges::find(items, output.name(), resolved)->datum; });
}

std::optional<Bindings> bind_symbols(const Values& inputs, const std::vector<std::optional<Datum>>& data) {
  Bindings bindings;
  for (size_t k = 0; k < data.size(); ++k) {
    const Datum given = data[k].value_or(Datum());
    if (!given.is<Tensor>() || !inputs[k].has_shape() || inputs[k].rank() != given.tensor().rank()) continue;
    for (int64_t axis = 0; axis < inputs[k].rank(); ++axis) {
      const Dim extent = given.tensor().extents()[axis];
      if (inputs[k].dim(axis).is_symbol() &&
          bindings.try_emplace(inputs[k].dim(axis).text(), extent).first->second != extent)
        return std::nullopt;
    }
  }
  return bindings;
}

}  // namespace nncv
