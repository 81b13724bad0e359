// Tables and maps, from `ai.onnx.ml`.
#include "graph/ops/lookup.h"

#include "graph/ops/families.h"

namespace nncv::ops {
namespace {

Tensor as_tensor(const Attribute& attribute) {
  const auto list = [](DType dtype, const auto& values) { return Tensor::of(dtype, {std::ssize(values)}, values); };
  if (attribute.name.contains("tensor")) return attribute.as<Tensor>();
  if (attribute.name.contains("string")) return list(DType::string, attribute.as<Texts>());
  if (attribute.name.contains("_int") || attribute.name.starts_with("int")) return Tensor::list(attribute.as<Ints>());
  return list(DType::float32, attribute.as<Reals>());
}

Kinks at_keys(const Node& node) {
  Kink keys = kinks::among(node, AttributeReader(node.attributes).tensor("keys_tensor"));
  keys.kind = Kink::Kind::point;
  return {keys};
}

void encode_labels(Inference& in) {
  const Tensor keys = in.tensor("keys_tensor"), values = in.tensor("values_tensor"),
               other = in.tensor("default_tensor");
  if (keys.dtype() != in.input(0).dtype())
    fail(code::type_mismatch, "the input is {}, but the keys are {}", in.input(0).dtype(), keys.dtype());
  if (other.dtype() != values.dtype() || other.count() != 1)
    fail(code::bad_attribute, "the default is {}, but must be one {}", type_of(other), values.dtype());
  in.expect_equal(keys.count(), values.count(), "there are {} keys and {} values");
  in.set_dtype(0, values.dtype());
  same_shape(in);
}

void zip_map(Inference& in) {
  const Tensor keys = listed_in(in, {"classlabels_strings", "classlabels_int64s"});
  in.set_type(
      0, {.dtype = DType::float32, .shape = Shape{}, .container = Container::sequence_of_maps, .key = keys.dtype()});
  in.expect_shape(0, in.rank(0) == 2 ? Shape{in.shape(0)[0], keys.count()} : Shape{keys.count()}, "the input");
}

void expect_map(Inference& in, DType key) {
  const Type type = in.input(0).type();
  if (type.container != Container::map || type.key != key)
    fail(code::type_mismatch, "the input is {}, but must be a map from {}", type.dtype_text(), key);
}

void vectorize(Inference& in) {
  const Tensor keys = listed_in(in, {"string_vocabulary", "int64_vocabulary"});
  expect_map(in, keys.dtype());
  in.set_type(0, {in.input(0).dtype(), Shape{1, keys.count()}});
}

void cast_map(Inference& in) {
  expect_map(in, DType::int64);
  const std::map<std::string, DType> dtypes = {
      {"TO_FLOAT", DType::float32}, {"TO_INT64", DType::int64}, {"TO_STRING", DType::string}};
  const bool is_dense = in.one_of("map_form", {"DENSE", "SPARSE"}) == "DENSE";
  in.set_type(0, {dtypes.at(in.one_of("cast_to", {"TO_FLOAT", "TO_INT64", "TO_STRING"})),
                  in.sizes({1, is_dense ? Dim::unknown() : in.integer("max_map")})});
}

}  // namespace

Tensor listed_in(const AttributeReader& attributes, std::initializer_list<std::string_view> names) {
  std::vector<Tensor> lists;
  for (const std::string_view name : names)
    if (attributes.has(name)) lists.push_back(as_tensor(attributes.at(name)));
  std::erase_if(lists, [](const Tensor& list) { return list.count() == 0; });
  if (lists.size() != 1) fail(code::bad_attribute, "needs exactly one of {}", fmt::join(std::span(names), ", "));
  return lists[0].reshaped({lists[0].count()});
}

Ops lookup() {
  return {
      Op{"LabelEncoder",
         "any -> _",
         encode_labels,
         {{"default_tensor"}, {"keys_tensor"}, {"values_tensor"}},
         Trait::elementwise | Trait::exact,
         mixes::nothing}
          .bending(at_keys),
      {"ZipMap",
       "float32 -> _",
       zip_map,
       {{"classlabels_int64s"}, {"classlabels_strings"}},
       Trait::none,
       mixes::last_axis},
      {"DictVectorizer", "value -> _", vectorize, {{"int64_vocabulary"}, {"string_vocabulary"}}},
      {"CastMap", "value -> _", cast_map, {{"cast_to", "TO_FLOAT"}, {"map_form", "DENSE"}, {"max_map", 1}}},
  };
}

}  // namespace nncv::ops
