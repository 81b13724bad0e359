#include "jobs/records/output_fields.h"

#include "formats/records/elements.h"
#include "inputs/records/samples.h"

namespace nncv {
namespace {

Tensor in_a_row(const Tensor& tensor) { return tensor.reshaped(inserted(tensor.extents(), 0, 1)); }

// A list of maps, as scikit-learn's classifiers give, has one for each sample.
ResultField field_of_maps(const std::string& name, const Datum::Maps& maps) {
  if (maps.empty()) return {name, Tensor()};
  if (!std::ranges::all_of(maps, [&](const Datum::Map& map) { return map.keys == maps[0].keys; }))
    fail(code::unsupported, "the maps of \"{}\" differ in their keys", name);
  return {name, concatenated(mapped(maps, [](const Datum::Map& map) { return in_a_row(map.values); }), name),
          exact_texts(maps[0].keys)};
}

ResultField field_of(const Value& output, const Datum& datum) {
  const std::string& name = output.name();
  if (datum.is<Tensor>()) return {name, datum.tensor()};
  if (datum.is<Datum::Maps>()) return field_of_maps(name, datum.as<Datum::Maps>());
  if (datum.is<Datum::Map>()) return {name, datum.as<Datum::Map>().values, exact_texts(datum.as<Datum::Map>().keys)};
  if (!datum || datum.as<Datum::Sequence>().empty()) return {name, Tensor()};
  return {name, concatenated(mapped(datum.as<Datum::Sequence>(), in_a_row), name)};
}

// A list of detections that happens to be as long as the batch is not the batch.
bool has_rows(const Value& output, const Datum& datum, int64_t size) {
  if (datum.is<Datum::Maps>()) return std::ssize(datum.as<Datum::Maps>()) == size;
  if (!datum.is<Tensor>() || datum.tensor().rank() == 0 || datum.tensor().extents()[0] != size) return false;
  return !output.has_shape() || !output.dim(0).depends_on_data();
}

}  // namespace

std::optional<ResultFields> fields_of_batch(const Values& outputs, const Data& data, int64_t size) {
  ResultFields fields;
  for (size_t k = 0; k < data.size(); ++k) {
    if (!has_rows(outputs[k], data[k], size)) return std::nullopt;
    fields.push_back(field_of(outputs[k], data[k]));
  }
  return fields;
}

ResultFields fields_of_record(const Values& outputs, const Data& data, int64_t copies) {
  return mapped(iota(0, std::ssize(data)), [&](int64_t k) {
    ResultField field = field_of(outputs[k], data[k]);
    field.values =
        copies > 0 && has_rows(outputs[k], data[k], copies) ? rows_of(field.values, 0, 1) : in_a_row(field.values);
    return field;
  });
}

Tensor rows_of(const Tensor& tensor, int64_t from, int64_t count) {
  if (count == tensor.extents()[0]) return tensor;
  const Ints extents = replaced(tensor.extents(), 0, count);
  const int64_t width = tensor.count() / tensor.extents()[0], row_bytes = width * size_of(tensor.dtype());
  if (tensor.dtype() == DType::string) return tensor.take(extents, iota(from * width, (from + count) * width));
  return Tensor::view(tensor.dtype(), extents, tensor.bytes().substr(from * row_bytes, count * row_bytes),
                      std::make_shared<Tensor>(tensor));
}

}  // namespace nncv
