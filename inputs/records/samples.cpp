#include "inputs/records/samples.h"

#include <bit>
#include <utility>

#include "converters/optional_inputs.h"
#include "formats/io/words.h"
#include "formats/tensors/sound.h"

namespace nncv {
namespace {

// Enough to make handing them on cost nothing, and few enough to stay in the cache.
constexpr int64_t most_records = 4096, most_shape_changes = 512, most_bytes = int64_t{2} << 20;

bool belongs_to_any(const std::string& column, const Texts& tensors) {
  return std::ranges::any_of(tensors, [&](const std::string& tensor) { return belongs_to(column, tensor); });
}

Texts all_names(const Model& model, const Values& values) {
  Texts names;
  for (const Value& value : values) names = concat(names, names_of(model, value));
  return names;
}

RecordUse use_for(const Destination& destination, const std::string& columns, const std::string& keep) {
  const Values fed = picked(destination.values, destination.fed);
  Texts known = all_names(destination.model, fed);
  for (const std::string& entry : concat(comma_separated(columns), comma_separated(keep)))
    if (const std::string name = entry.substr(entry.find('=') + 1); !is_numeral(name)) known.push_back(name);
  return {[known](const std::string& column) { return belongs_to_any(column, known); },
          std::ranges::contains(fed, DType::string, &Value::dtype), fed.size() > 1 || !columns.empty()};
}

Ints all_but_outputs(const Model& model, const Texts& names) {
  const Texts outputs = all_names(model, model.graph.outputs);
  Ints columns = iota(0, std::ssize(names));
  std::erase_if(columns, [&](int64_t column) { return belongs_to_any(names[column], outputs); });
  return columns;
}

// A header whose names mean nothing to the model may stand in another order in the next file.
bool has_only_its_order(const Texts& feeding, const Texts& inputs) {
  const auto settles_place = [&](const std::string& name) {
    return name.empty() || name.ends_with("__0") || name.contains("__0:") || belongs_to_any(name, inputs) ||
           belongs_to_any(name.substr(name.rfind('/') + 1), inputs);
  };
  return feeding.size() > 1 && std::ranges::none_of(feeding, settles_place);
}

// A file's columns are looked at before the model is prepared, but a pipe's cannot be.
void expect_no_column_for_default(const Destination& destination, const Texts& names) {
  const Model& model = destination.model;
  for (const std::string& input : &destination.values == &model.graph.inputs ? optional_input_names(model) : Texts{})
    for (const std::string& column : names)
      if (belongs_to(column, input) && !std::ranges::contains(model.graph.inputs, input, &Value::name))
        fail(code::bad_record,
             "the column \"{0}\" names an input that has a default; list all columns with --columns, as in {1}={0}",
             column, input);
}

}  // namespace

SampleReader::SampleReader(const Destination& destination, Path path, const InputOptions& options,
                           const Selection& selection)
    : path_(std::move(path)),
      shard_(selection.shard.value_or(Selection::Shard{0, 1})),
      batch_(selection.batch),
      trims_text_(options.tables.spaces == "trim"),
      parts_(destination.fed.size()) {
  if (destination.fed.empty()) fail(code::usage, "no input is left for the records of {} to feed", path_.string());
  const bool is_folder = path_ != "-" && std::filesystem::is_directory(path_);
  const bool is_sound = !is_folder && is_sound_file_name(path_);
  std::string keep = selection.keep, columns = options.tables.columns;
  if (is_folder) keep = columns = file_column;
  if (is_sound) std::tie(keep, columns) = std::pair(time_column, "sound");
  if ((is_folder || is_sound) && destination.fed.size() > 1)
    fail(code::usage, "{} feeds one input; give the others of {} with -i NAME=VALUES",
         is_sound ? "sound" : "a folder of images", mapped(picked(destination.values, destination.fed), &Value::name));

  try {
    RecordUse use = use_for(destination, columns, keep);
    use.while_waiting = [this] { flush(); };
    reader_ = open_records(path_, options.tables, use);
    const Texts& names = schema().names;
    if (names.empty()) return;

    const Ints listed = keep == "*" ? Ints{} : listed_columns(names, keep);
    kept_ = keep == "*" ? all_but_outputs(destination.model, names) : listed;
    const std::vector<Ints> feeding = feeding_columns(destination, names, columns, listed);
    if (columns.empty()) expect_no_column_for_default(destination, names);
    const Texts used = picked(names, std::ranges::fold_left(feeding, Ints{}, concat<int64_t>));
    if (columns.empty() && has_only_its_order(used, all_names(destination.model, destination.values)))
      taken_in_order_ = used;
    for (size_t k = 0; k < feeding.size(); ++k) {
      const Value& input = destination.values[destination.fed[k]];
      feeds_.emplace_back(destination, destination.fed[k], feeding[k], schema(), options);
      for (const std::string& name : picked(names, feeding[k]))
        uses_aliases_ = uses_aliases_ || belongs_to_any(name, drop(names_of(destination.model, input), 1));
    }
  } catch (Error& error) {
    error.blame({"input", path_.string()});
    throw;
  }
}

Texts column_names(const Model& model, const Path& path, const TableOptions& options) try {
  if (!std::filesystem::is_regular_file(path)) return {};
  const Values& inputs = model.graph.inputs;
  return open_records(path, options, use_for({model, inputs, iota(0, std::ssize(inputs))}, options.columns, ""))
      ->schema.names;
} catch (const Error&) {
  return {};  // It is reported when the records are read.
}

Texts SampleReader::kept_names() const {
  const Texts& names = schema().names;
  return mapped(kept_, [&](int64_t k) { return names[k].empty() ? fmt::format("column_{}", k + 1) : names[k]; });
}

Diagnostics SampleReader::warnings() const {
  Diagnostics found;
  const auto warn = [&](std::string message) {
    found.emplace_back(Severity::warning, code::bad_record, std::move(message), Origin{"input", path_.string()});
  };
  constexpr int64_t most_named = 8;
  if (records_taken_ == 0) warn("there are no records to run");
  if (records_taken_ > 0 && !taken_in_order_.empty())
    warn(fmt::format(
        "no column names an input, so they were taken in the file's order, {}{}; --columns states the order",
        fmt::join(first(taken_in_order_, most_named), ","), std::ssize(taken_in_order_) > most_named ? ",..." : ""));
  for (const int64_t line : reader_->totals_lines)
    warn(fmt::format("line {} is a row of totals, and was passed over; --totals keep runs it", line));
  if (const int64_t count = reader_->blank_lines; count > 0)
    warn(fmt::format("{} blank {} passed over, so the results do not line up with the file's rows", count,
                     count == 1 ? "row was" : "rows were"));
  return found;
}

void SampleReader::read_all(const std::function<void(const Samples&)>& visit) {
  read_in_groups([&](const std::vector<Samples>& group) { std::ranges::for_each(group, visit); });
}

void SampleReader::read_in_groups(const Deliver& deliver) {
  deliver_ = deliver;
  try {
    Record record;
    for (int64_t index = 0; reader_->read(record); ++index)
      if (index % shard_.count == shard_.index) add(record);
  } catch (Error& error) {
    error.blame({"input", path_.string()});
    flush();
    throw;
  }
  flush();
}

void SampleReader::add(const Record& record) {
  if (feeds_.empty()) fail(code::bad_record, "{}: the record has no fields", schema().place(record.line));
  ++records_taken_;

  std::vector<Tensor> inputs;
  for (Feed& feed : feeds_) inputs.push_back(feed.read(record));
  for (size_t k = 0; k < inputs.size(); ++k)
    if (pending_.count() > 0 && parts_[k][0].extents() != inputs[k].extents()) close_samples();
  if (pending_.count() == 0 && (std::ssize(group_) >= most_shape_changes || pending_bytes_ >= most_bytes)) flush();

  for (size_t k = 0; k < inputs.size(); ++k)
    pending_bytes_ += parts_[k].emplace_back(std::move(inputs[k])).byte_count();
  for (const int64_t column : kept_) {
    Field& field = pending_.kept.emplace_back(record.fields[column]);
    if (!field.padded.empty() && !trims_text_ && !is_numeral(field.text)) field.text = field.padded;
    pending_bytes_ += std::ssize(field.text);
  }
  pending_.sources.emplace_back(record.line, reader_->share_read());
  const bool is_full = pending_.count() >= most_records || pending_bytes_ >= most_bytes;
  // Records run in batches of the size asked for, or else of a power of two.
  if (is_full && (batch_ > 0 ? pending_.count() % batch_ == 0 : std::has_single_bit<uint64_t>(pending_.count())))
    flush();
}

void SampleReader::close_samples() {
  if (pending_.count() == 0) return;
  for (std::vector<Tensor>& parts : parts_) {
    if (!parts.empty())
      pending_.inputs.push_back(Tensor::joined(parts).reshaped(inserted(parts[0].extents(), 0, pending_.count())));
    parts.clear();
  }
  group_.push_back(std::exchange(pending_, {}));
}

void SampleReader::flush() {
  if (!deliver_) return;
  close_samples();
  pending_bytes_ = 0;
  deliver_(std::exchange(group_, {}));
}

std::vector<Tensor> read_batch(const Destination& destination, const Path& path, const InputOptions& options) {
  std::vector<std::vector<Tensor>> parts(destination.fed.size());
  SampleReader(destination, path, options, {}).read_all([&](const Samples& samples) {
    for (size_t k = 0; k < samples.inputs.size(); ++k) parts[k].push_back(samples.inputs[k]);
  });
  if (parts[0].empty()) fail(code::bad_input, "{} holds no records", path.string());
  return mapped(iota(0, std::ssize(parts)), [&](int64_t k) {
    const Tensor all = concatenated(parts[k], destination.values[destination.fed[k]].name());
    const Ints& extents = all.extents();
    if (extents[0] == 1) return all.reshaped(drop(extents, 1));
    return extents.size() > 1 && extents[1] == 1 ? all.reshaped(erased(extents, 1)) : all;
  });
}

Tensor concatenated(const std::vector<Tensor>& parts, const std::string& name) {
  const Ints row = drop(parts[0].extents(), 1);
  int64_t rows = 0;
  for (const Tensor& part : parts) {
    if (drop(part.extents(), 1) != row)
      fail(code::bad_input, "\"{}\" has shape {} in one record and {} in another, so they make no array", name, row,
           drop(part.extents(), 1));
    rows += part.extents()[0];
  }
  return Tensor::joined(parts).reshaped(inserted(row, 0, rows));
}

}  // namespace nncv
