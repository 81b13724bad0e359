#include "formats/tensors/safetensors.h"

#include <simdjson.h>

#include <array>
#include <cstring>
#include <set>

#include "formats/io/json_text.h"
#include "formats/tensors/raw.h"

namespace nncv {
namespace {

constexpr std::string_view metadata_key = "__metadata__";
constexpr size_t length_size = sizeof(uint64_t);

struct TypeName {
  std::string_view name;
  DType dtype;
};

constexpr auto type_names = std::to_array<TypeName>({
    {"BOOL", DType::boolean},
    {"U8", DType::uint8},
    {"U16", DType::uint16},
    {"U32", DType::uint32},
    {"U64", DType::uint64},
    {"I8", DType::int8},
    {"I16", DType::int16},
    {"I32", DType::int32},
    {"I64", DType::int64},
    {"F4", DType::float4e2m1},
    {"F8_E4M3", DType::float8e4m3fn},
    {"F8_E4M3FNUZ", DType::float8e4m3fnuz},
    {"F8_E5M2", DType::float8e5m2},
    {"F8_E5M2FNUZ", DType::float8e5m2fnuz},
    {"F8_E8M0", DType::float8e8m0},
    {"F16", DType::float16},
    {"BF16", DType::bfloat16},
    {"F32", DType::float32},
    {"F64", DType::float64},
    {"C64", DType::complex64},
});

[[noreturn]] void refuse_json(const simdjson::simdjson_error& error) {
  fail(code::damaged_file, "the safetensors header is damaged: {}", error.what());
}

Ints sizes_in(simdjson::dom::array list) {
  Ints sizes;
  for (const int64_t size : list) sizes.push_back(size);
  if (std::ranges::any_of(sizes, [](int64_t size) { return size < 0; }))
    fail(code::damaged_file, "a size or offset among {} is negative", sizes);
  return sizes;
}

Tensor read_entry(simdjson::dom::element entry, const Bytes& data) try {
  const std::string_view name = entry["dtype"];
  const auto* found = std::ranges::find(type_names, name, &TypeName::name);
  if (found == type_names.end()) fail(code::unsupported, "the type \"{}\" is not supported", name);
  const Ints offsets = sizes_in(entry["data_offsets"]);
  if (offsets.size() != 2 || offsets[0] > offsets[1] || offsets[1] > std::ssize(data.view))
    fail(code::damaged_file, "it is said to lie at {}, but the file has {} bytes of data", offsets, data.view.size());
  return from_raw_data(found->dtype, sizes_in(entry["shape"]),
                       data.part(data.view.substr(offsets[0], offsets[1] - offsets[0])));
} catch (const simdjson::simdjson_error& error) {
  refuse_json(error);
}

std::string metadata_entry(const std::map<std::string, std::string>& metadata) {
  const auto pairs =
      mapped(metadata, [](const auto& pair) { return json_string(pair.first) + ":" + json_string(pair.second); });
  return fmt::format("\"{}\":{{{}}}", metadata_key, fmt::join(pairs, ","));
}

std::string tensor_entry(const NamedTensor& item, size_t start, size_t end) {
  const Tensor& tensor = item.tensor;
  if (!safetensors_can_hold(tensor))
    fail(code::unsupported, "safetensors cannot hold \"{}\", which is {}{}", item.name, tensor.dtype(),
         tensor.extents());
  return fmt::format(R"({}:{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})", json_string(item.name),
                     std::ranges::find(type_names, tensor.dtype(), &TypeName::dtype)->name,
                     fmt::join(tensor.extents(), ","), start, end);
}

}  // namespace

bool is_safetensors(std::string_view bytes) {
  // No header is 4 GB long.
  return bytes.size() > length_size && bytes.substr(4, 5) == std::string_view("\0\0\0\0{", 5);
}

bool safetensors_can_hold(const Tensor& tensor) {
  return std::ranges::contains(type_names, tensor.dtype(), &TypeName::dtype) &&
         (bits_of(tensor.dtype()) >= 8 || tensor.count() % 2 == 0);
}

Safetensors read_safetensors(const Bytes& file) try {
  if (!is_safetensors(file.view)) fail(code::unknown_format, "the file is not in the safetensors format");
  uint64_t length = 0;
  std::memcpy(&length, file.view.data(), length_size);
  if (length > file.view.size() - length_size)
    fail(code::damaged_file, "the file ends after {} bytes, within its header of {}", file.view.size(), length);
  const Bytes data = file.part(file.view.substr(length_size + length));

  Safetensors contents;
  std::set<std::string_view> names;
  simdjson::dom::parser parser;
  for (const auto [name, entry] : simdjson::dom::object(parser.parse(file.view.data() + length_size, length))) {
    if (!names.insert(name).second) fail(code::damaged_file, "the header lists \"{}\" twice", name);
    if (name == metadata_key) {
      if (entry.is_null()) continue;
      for (const auto [key, text] : simdjson::dom::object(entry))
        contents.metadata.emplace(key, std::string_view(text));
      continue;
    }
    try {
      contents.tensors.emplace_back(std::string(name), read_entry(entry, data));
    } catch (Error& error) {
      error.blame({"tensor", std::string(name)});
      throw;
    }
  }
  return contents;
} catch (const simdjson::simdjson_error& error) {
  refuse_json(error);
}

void write_safetensors(const Path& path, const Safetensors& contents) {
  const std::vector<NamedTensor>& tensors = contents.tensors;
  std::set<std::string_view> names = {metadata_key};
  for (const NamedTensor& item : tensors)
    if (!names.insert(item.name).second) fail(code::unsupported, "in safetensors, the name \"{}\" is taken", item.name);

  // The format allows no gaps, so wide elements stay aligned only if they come first.
  Ints order = iota(0, std::ssize(tensors));
  std::ranges::stable_sort(order, std::greater{}, [&](int64_t k) { return bits_of(tensors[k].tensor.dtype()); });
  std::vector<std::string> entries(tensors.size());
  std::vector<Bytes> elements;
  size_t start = 0;
  for (const int64_t k : order) {
    const size_t end = start + elements.emplace_back(raw_data_of(tensors[k].tensor)).view.size();
    entries[k] = tensor_entry(tensors[k], start, end);
    start = end;
  }
  if (!contents.metadata.empty()) entries.insert(entries.begin(), metadata_entry(contents.metadata));

  std::string header = fmt::format("{{{}}}", fmt::join(entries, ","));
  header.append((length_size - (header.size() % length_size)) % length_size, ' ');
  const uint64_t length = header.size();
  write_file(path,
             concat({{reinterpret_cast<const char*>(&length), length_size}, header}, mapped(elements, &Bytes::view)));
}

}  // namespace nncv
