#include "inputs/inputs.h"

#include "converters/interface.h"
#include "converters/optional_inputs.h"
#include "formats/io/words.h"
#include "formats/tensors/sound.h"
#include "formats/tensors/tensor_files.h"
#include "inputs/arrangement.h"
#include "inputs/arrays.h"
#include "inputs/element_type.h"
#include "inputs/image.h"
#include "inputs/records/samples.h"
#include "inputs/settings.h"
#include "inputs/sound.h"

namespace nncv {
namespace {

Datum fitted(const Datum& given, const Value& input) {
  if (!input.type().is_tensor()) {
    if (given.is<Tensor>() && input.type().container != Container::tensor)
      fail(code::bad_input, "the input \"{}\" is {}, but a tensor is given", input.name(), input.type().dtype_text());
    return given;
  }
  const Tensor tensor = with_dtype(given.tensor(), input);
  if (!has_room_for(input, tensor.extents()))
    fail(code::bad_input, "the input \"{}\" has shape {}, but {} is given", input.name(), input.shape(),
         tensor.extents());
  return tensor;
}

// Where the batch is pinned, every sample of it is the picture.
Tensor read_picture(const Path& path, const Value& input, const ImageOptions& options, const Metadata& metadata) try {
  Tensor sample = image_for(input, path, options, metadata);
  if (sample.extents()[0] != 1 || !input.dim(0).is_constant()) return sample;
  return sample.broadcast(replaced(sample.extents(), 0, input.dim(0).value()));
} catch (Error& error) {
  error.blame({"image", path.string()});
  throw;
}

Tensor read_recording(const Path& path, const Value& input) try {
  SoundReader reader(path);
  return sound_for(input, reader.read(reader.length()));
} catch (Error& error) {
  error.blame({"input", path.string()});
  throw;
}

/// The names that a source gives its arrays or columns.
Texts names_in(const Model& model, const InputSetting& setting, const InputOptions& options) {
  using enum InputSetting::Kind;
  if (setting.input) return {model.graph.inputs[*setting.input].name()};
  if (setting.kind == records && options.tables.columns.empty())
    return column_names(model, setting.source, options.tables);
  if (setting.kind == records)
    return mapped(comma_separated(options.tables.columns),
                  [](const std::string& entry) { return entry.substr(0, entry.find('=')); });
  if (setting.kind != tensors || is_raw(setting.source) || std::filesystem::is_directory(setting.source)) return {};
  return mapped(read_tensor_files(setting.source, {}, "input"), &NamedDatum::name);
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
    if (setting.kind == sound) return give(k, read_recording(setting.source, inputs_[k]));
    if (setting.kind == image)
      return give(k, read_picture(setting.source, inputs_[k], options_.images, model_.metadata));
    give(k, setting.kind == values ? inline_values(inputs_[k], setting.source) : read_raw(setting.source, inputs_[k]));
  }

  GivenInputs data;

 private:
  // A file of several arrays is still of use where a later source replaces one of them.
  void give(size_t k, const Datum& datum, bool may_be_replaced = false) {
    if (data[k] && !replaceable_.contains(k))
      fail(code::usage, "the input \"{}\" is given twice; name the input of each source, as in -i NAME=SOURCE",
           inputs_[k].name());
    data[k] = fitted(datum, inputs_[k]);
    replaceable_.erase(k);
    if (may_be_replaced) replaceable_.insert(k);
  }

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
    const std::vector<NamedDatum> items = read_tensor_files(setting.source, required_inputs(model_), "input");
    for (const NamedDatum& item : items) {
      const bool by_order = is_unnamed(item) && !std::ranges::contains(inputs_, item.name, &Value::name);
      give(by_order ? next_open() : position_of(model_, inputs_, item.name, "input"), item.datum, items.size() > 1);
    }
  }

  void read_records(const InputSetting& setting) {
    Ints fed = setting.input ? Ints{*setting.input} : open_inputs(data);
    if (!setting.input && !model_.optional_inputs.empty()) {
      const Texts columns = names_in(model_, setting, options_);
      std::erase_if(fed, [&](int64_t k) {
        const auto names_it = [&](const std::string& column) { return belongs_to(column, inputs_[k].name()); };
        return default_of(model_, inputs_[k]) != nullptr && std::ranges::none_of(columns, names_it);
      });
    }
    const std::vector<Tensor> batch = read_batch({model_, inputs_, fed}, setting.source, options_);
    for (size_t k = 0; k < fed.size(); ++k) give(fed[k], batch[k]);
  }

  const Model& model_;
  const Values& inputs_;
  const InputOptions& options_;
  std::set<size_t> replaceable_;
};

}  // namespace

void expose_given_inputs(Model& model, const InputOptions& options) {
  if (model.optional_inputs.empty() || options.files.empty()) return;
  Model exposed = model;
  expose_optional_inputs(exposed, optional_input_names(model));
  Texts given;
  for (const InputSetting& setting : settings_of(exposed, options))
    for (const std::string& name : names_in(exposed, setting, options))
      for (const std::string& input : optional_input_names(model))
        if (setting.kind == InputSetting::Kind::records ? belongs_to(name, input) : name == input)
          given.push_back(input);
  expose_optional_inputs(model, given);
}

void expect_options_to_apply(const Model& model, const InputOptions& options) {
  using enum InputSetting::Kind;
  if (options.images == ImageOptions{} && options.tables == TableOptions{}) return;
  const std::vector<InputSetting> settings = settings_of(model, options);
  if (options.tables.hop > 0 && options.tables.frame == 0) fail(code::usage, "--hop needs --frame");
  if (options.tables.frame > 0 && std::ranges::none_of(settings, is_sound_file_name, &InputSetting::source))
    fail(code::usage, "--frame is for sound, and no input is a sound file");

  const auto kinds = mapped(settings, &InputSetting::kind);
  if (std::ranges::contains(kinds, records)) return;
  if (options.tables != TableOptions{})
    fail(code::usage, "--columns, --header, --decimal, --spaces and --totals are for records, and no input is a table");
  if (!std::ranges::contains(kinds, image))
    fail(code::usage, "--pixel-range, --mean, --std, --bgr, --rgb and --resample are for images, and no input is one");
}

GivenInputs read_inputs(const Model& model, const InputOptions& options) {
  GivenInputs data = read_given(model, options);
  for (size_t k = 0; k < data.size(); ++k)
    if (const Tensor* usual = default_of(model, model.graph.inputs[k]); usual != nullptr && !data[k]) data[k] = *usual;
  return data;
}

GivenInputs read_given(const Model& model, const InputOptions& options) {
  std::vector<InputSetting> settings = settings_of(model, options);
  // Records feed the inputs that nothing else does.
  std::ranges::stable_partition(settings, [](const InputSetting& setting) {
    return setting.input || setting.kind != InputSetting::Kind::records;
  });
  InputReader reader(model, options);
  for (const InputSetting& setting : settings) reader.read(setting);
  for (const InputSetting& setting : settings)
    if (setting.kind != InputSetting::Kind::values && is_sound_file_name(setting.source))
      expect_stated_rate(model, reader.data, setting.source);
  return reader.data;
}

Data match_inputs(const Model& model, const std::vector<NamedDatum>& given) {
  const Values& inputs = model.graph.inputs;
  GivenInputs data(inputs.size());
  for (const auto& [name, datum] : given) {
    if (name.empty() && open_inputs(data).empty())
      fail(code::usage, "more arrays are given than the model's {} inputs", inputs.size());
    const int64_t k = name.empty() ? open_inputs(data)[0] : position_of(model, inputs, name, "input");
    if (data[k]) fail(code::usage, "the input \"{}\" is given twice", inputs[k].name());
    data[k] = fitted(datum, inputs[k]);
  }
  for (const int64_t k : open_inputs(data))
    fail(code::usage, "the input \"{}\", {}, is not given", inputs[k].name(), inputs[k].type());
  return mapped(data, [](const auto& datum) { return *datum; });
}

Ints open_inputs(const GivenInputs& data) {
  Ints positions = iota(0, std::ssize(data));
  std::erase_if(positions, [&](int64_t k) { return data[k].has_value(); });
  return positions;
}

}  // namespace nncv
