#include "inputs/records/feed.h"

#include "formats/images/image.h"
#include "formats/io/words.h"
#include "formats/records/json_lines.h"
#include "formats/records/number_table.h"
#include "formats/tensors/sound.h"
#include "graph/base/numbers.h"
#include "inputs/arrangement.h"
#include "inputs/element_type.h"
#include "inputs/image.h"
#include "inputs/sound.h"

namespace nncv {

Feed::Feed(const Destination& destination, int64_t position, Ints columns, const Schema& schema,
           const InputOptions& options)
    : input_(destination.values[position]),
      columns_(std::move(columns)),
      schema_(schema),
      options_(options),
      metadata_(destination.model.metadata),
      parser_(input_.dtype(), schema.decimal) {
  if (input_.type().container != Container::tensor)
    fail(code::unsupported, "records cannot give \"{}\", which is {}", input_.name(), input_.type().dtype_text());
  if (input_.has_shape()) sample_shape_ = sample_shape(destination.values, input_);
}

Tensor Feed::read(const Record& record) {
  // The column that is being read, unless it is all of several.
  std::optional<int64_t> column;
  try {
    if (record.sound) return from_sound(*record.sound);
    if (columns_.size() == 1) {
      const Field& field = record.fields[column.emplace(columns_[0])];
      if (names_image(field)) return image_for(input_, schema_.folder / field.text, options_.images, metadata_);
      if (names_file(field, ".csv")) return from_file(field, read_number_table, true);
      if (names_file(field, ".wav"))
        return from_file(field, [](const Path& path) { return SoundReader(path).read_as_stored(); }, false);
      return parser_.take(extents_for(add(field)));
    }
    // A column too many explains more than the text that stands in it.
    const auto holds_array = [&](int64_t k) { return record.fields[k].text.starts_with('['); };
    if (!given_ && std::ranges::none_of(columns_, holds_array)) extents_for({std::ssize(columns_)});

    int64_t count = 0;
    for (const int64_t k : columns_) {
      const Ints extents = add(record.fields[column.emplace(k)]);
      count += extents.empty() ? 1 : product(extents);
    }
    column.reset();
    return parser_.take(extents_for({count}));
  } catch (Error& error) {
    locate(error, column ? place_of(record, *column) : schema_.place(record.line));
    throw;
  }
}

Tensor Feed::from_file(const Field& field, Tensor (*read_array)(const Path&), bool may_reshape) try {
  const Tensor array = with_dtype(read_array(schema_.folder / field.text), input_);
  const bool fills_sample = may_reshape && sample_shape_ && product(*sample_shape_) == array.count();
  return array.reshaped(extents_for(fills_sample ? Ints{array.count()} : array.extents()));
} catch (Error& error) {
  locate(error, field.text);
  throw;
}

Tensor Feed::from_sound(const Tensor& sound) {
  const Tensor sample = sound_for(input_, sound);
  return sample.reshaped(extents_for(sample.extents()));
}

Ints Feed::add(const Field& field) {
  if (field.form == Field::Form::absent) fail(code::bad_record, "the field is missing");
  const bool takes_text = input_.dtype() == DType::string, is_json = field.form == Field::Form::json;
  if (takes_text && is_json && field.text == "null") fail(code::bad_record, "null is not a text");
  if (!field.text.starts_with('[') || (takes_text && !is_json)) {
    parser_.add(takes_text ? text_in(field) : field.text);
    return {};
  }
  JsonArray array = parse_json_array(field.text);
  for (const std::string& item : array.items) parser_.add(item);
  return std::move(array.extents);
}

const std::string& Feed::text_in(const Field& field) const {
  if (field.padded.empty() || options_.tables.spaces == "trim") return field.text;
  if (options_.tables.spaces == "keep") return field.padded;
  fail(code::bad_record,
       "the spaces around {:?} may be a part of the text; say which with --spaces keep or --spaces trim", field.padded);
}

const Ints& Feed::extents_for(const Ints& given) {
  if (given == given_) return extents_;
  std::optional<Ints> extents = sample_shape_ ? arranged(*sample_shape_, given) : inserted(given, 0, 1);
  // Some models have no batch. But a row that is twice too long is not two samples.
  if (!extents && (is_fixed(input_.shape()) || std::ssize(given) == input_.rank()))
    extents = arranged(input_.shape(), given);
  if (!extents && given.size() > 1)
    fail(code::bad_record, "\"{}\" has shape {}, but the array has shape {}", input_.name(), input_.shape(), given);
  if (!extents)
    fail(code::bad_record, "\"{}\" takes {} values from each record, but gets {}; --columns picks the right ones",
         input_.name(), product(*sample_shape_), product(given));
  given_ = given;
  return extents_ = *extents;
}

bool Feed::names_file(const Field& field, std::string_view extension) const {
  const std::string_view text = field.text;
  return input_.dtype() != DType::string && text.size() > extension.size() &&
         lower_case(text.substr(text.size() - extension.size())) == extension;
}

bool Feed::names_image(const Field& field) const {
  if (input_.dtype() == DType::string) return false;
  if (schema_.lists_images) return true;
  const bool holds_values = parse_number<double>(field.text) || field.text.ends_with(']') || is_numeral(field.text);
  return !holds_values && is_image_file(schema_.folder / field.text);
}

std::string Feed::place_of(const Record& record, int64_t column) const {
  std::string place = schema_.place(record.line);
  const std::string& name = schema_.names[column];
  const int64_t number = record.fields[column].column;
  if (number == 0) return place;
  return fmt::format("{}, column {}{}", place, number, name.empty() ? "" : fmt::format(" ({})", name));
}

void locate(Error& error, const std::string& place) {
  for (Diagnostic& diagnostic : error.diagnostics) diagnostic.message.insert(0, place + ": ");
}

}  // namespace nncv
