#include "graph/ops/lookup.h"

#include "reference/casting.h"
#include "reference/families.h"
#include "reference/ranks.h"

namespace nncv::reference {
namespace {

Tensor looked_up(const Tensor& x, const Datum::Map& map, const Tensor& absent) {
  if (map.keys.count() == 0) return absent.reshaped({}).broadcast(x.extents());
  return Tensor::joined({map.values, absent}).take(x.extents(), positions_among(x, map.keys));
}

void encode_labels(Call& call) {
  const Datum::Map table{call.tensor("keys_tensor"), call.tensor("values_tensor")};
  call.set_output(0, looked_up(call.input(0), table, call.tensor("default_tensor")));
}

void zip_map(Call& call) {
  const Tensor keys = ops::listed_in(call, {"classlabels_strings", "classlabels_int64s"});
  const int64_t width = keys.count();
  call.set_output(0, mapped(iota(0, call.input(0).count() / width), [&](int64_t row) {
                    return Datum::Map{keys, call.input(0).strided({width}, {1}, row * width)};
                  }));
}

void vectorize(Call& call) {
  const Tensor keys = ops::listed_in(call, {"string_vocabulary", "int64_vocabulary"}).reshaped(call.extents());
  call.set_output(0, looked_up(keys, call.data()[0].as<Datum::Map>(), Tensor(call.dtype(), {})));
}

void cast_map(Call& call) {
  const auto& map = call.data()[0].as<Datum::Map>();
  Ints keys = call.text("map_form") == "DENSE" ? map.keys.integers() : iota(0, call.integer("max_map"));
  std::ranges::sort(keys);
  const Tensor row = Tensor::list(keys).reshaped({1, std::ssize(keys)});
  const Tensor zero = converted(Tensor::scalar(DType::int64, 0), call.dtype());
  call.set_output(0, looked_up(row, {map.keys, converted(map.values, call.dtype())}, zero));
}

}  // namespace

Kernels lookup() {
  return {
      {"LabelEncoder", encode_labels},
      {"ZipMap", zip_map},
      {"DictVectorizer", vectorize},
      {"CastMap", cast_map},
  };
}

}  // namespace nncv::reference
