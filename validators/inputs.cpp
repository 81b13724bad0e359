#include "validators/inputs.h"

#include "converters/interface.h"
#include "formats/tensors/raw.h"
#include "formats/tensors/tensor_files.h"
#include "formats/words.h"
#include "validators/arrangement.h"
#include "validators/compare.h"
#include "validators/image_input.h"
#include "validators/input_settings.h"
#include "validators/records/samples.h"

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

bool is_raw(const Path& path) { return extension_of(path) == ".bin"; }

// Such a file has only elements, so the type and all but one size must be known.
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

// Where the batch is pinned, every sample of it is the picture.
Tensor read_picture(const Path& path, const Value& input, const ImageOptions& options) try {
  Tensor sample = image_for(input, path, options);
  if (sample.extents()[0] != 1 || !input.dim(0).is_constant()) return sample;
  return sample.broadcast(replaced(sample.extents(), 0, input.dim(0).value()));
} catch (Error& error) {
  error.blame({"image", path.string()});
  throw;
}

class InputReader {
 public:
  InputReader(const Model& model, const InputOptions& options)
      : data(model.graph.inputs.size()), model_(model), inputs_(model.graph.inputs), options_(options) {}

  void read(const InputSetting& setting) {
    using enum InputSetting::Kind;
    if (setting.kind == records) return read_records(setting);
    if (setting.kind == tensors && !is_raw(setting.source)) return read_tensors(setting);
    const size_t k = setting.input ? *setting.input : next_open();
    if (setting.kind == image) return give(k, read_picture(setting.source, inputs_[k], options_.images));
    give(k, setting.kind == values ? inline_values(inputs_[k], setting.source) : read_raw(setting.source, inputs_[k]));
  }

  std::vector<std::optional<Datum>> data;

 private:
  void give(size_t k, const Datum& datum) { data[k] = fitted(datum, inputs_[k]); }

  [[nodiscard]] size_t next_open() const {
    const size_t k = std::ranges::find_if_not(data, &std::optional<Datum>::has_value) - data.begin();
    if (k == inputs_.size()) fail(code::usage, "more arrays are given than the model's {} inputs", inputs_.size());
    return k;
  }

  void read_tensors(const InputSetting& setting) {
    if (setting.input) {
      const Value& input = inputs_[*setting.input];
      const std::vector<NamedDatum> items = read_tensor_files(setting.source, {input}, "input");
      const auto item = std::ranges::find_if(items, [&](const NamedDatum& candidate) {
        return items.size() == 1 || std::ranges::contains(names_of(model_, input), candidate.name);
      });
      if (item == items.end()) fail(code::bad_input, "{} holds no array \"{}\"", setting.source, input.name());
      return give(*setting.input, item->datum);
    }
    for (const NamedDatum& item : read_tensor_files(setting.source, inputs_, "input")) {
      const bool by_order = is_unnamed(item) && !std::ranges::contains(inputs_, item.name, &Value::name);
      give(by_order ? next_open() : position_of(model_, inputs_, item.name, "input"), item.datum);
    }
  }

  void read_records(const InputSetting& setting) {
    const Ints fed = setting.input ? Ints{*setting.input} : open_inputs(data);
    const std::vector<Tensor> batch = read_batch({model_, inputs_, fed}, setting.source, options_);
    for (size_t k = 0; k < fed.size(); ++k) give(fed[k], batch[k]);
  }

  const Model& model_;
  const Values& inputs_;
  const InputOptions& options_;
};

}  // namespace

std::vector<std::optional<Datum>> read_inputs(const Model& model, const InputOptions& options) {
  std::vector<InputSetting> settings =
      mapped(options.files, [&](const std::string& text) { return parse_setting(model, text); });
  // Records feed the inputs that nothing else does.
  std::ranges::stable_partition(settings, [](const InputSetting& setting) {
    return setting.input || setting.kind != InputSetting::Kind::records;
  });
  InputReader reader(model, options);
  for (const InputSetting& setting : settings) reader.read(setting);
  return reader.data;
}

Ints open_inputs(const std::vector<std::optional<Datum>>& data) {
  Ints positions = iota(0, std::ssize(data));
  std::erase_if(positions, [&](int64_t k) { return data[k].has_value(); });
  return positions;
}

Data read_expected(const Model& model, const Values& outputs, const std::string& path) {
  if (is_raw(path) && outputs.size() == 1) return {read_raw(path, outputs[0])};
  if (record_format_of(path))
    return listed<Datum>(read_batch({model, outputs, iota(0, std::ssize(outputs))}, path, {}));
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
