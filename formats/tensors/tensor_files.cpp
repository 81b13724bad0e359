#include "formats/tensors/tensor_files.h"

#include <array>

#include "formats/io/staging.h"
#include "formats/io/words.h"
#include "formats/io/zip.h"
#include "formats/onnx/onnx.h"
#include "formats/tensors/npy.h"
#include "formats/tensors/raw.h"
#include "formats/tensors/safetensors.h"
#include "graph/names.h"

namespace nncv {
namespace {

namespace fs = std::filesystem;

bool is_folder(const Path& path) { return !path.has_filename() || fs::is_directory(path); }

std::string numbered_file(std::string_view role, size_t position) { return fmt::format("{}_{}.pb", role, position); }

std::vector<NamedDatum> read_folder(const Path& folder, const Values& values, std::string_view role) {
  // The outputs beside a set of inputs are what they are known to give.
  ReadWatch::notify(folder / numbered_file("output", 0));
  if (const Path further = folder / numbered_file(role, values.size()); fs::exists(further))
    fail(code::bad_input, "the model has {} {}s, so {} would go unused", values.size(), role, further.string());
  std::vector<NamedDatum> data;
  for (const Value& value : values)
    data.emplace_back(value.name(),
                      onnx::read_datum(map_file(folder / numbered_file(role, data.size())), value.type()));
  return data;
}

std::vector<NamedTensor> with_names(const Values& values, const Data& data) {
  const Texts names = array_names(values);
  return mapped(iota(0, std::ssize(data)), [&](int64_t k) { return NamedTensor{names[k], data[k].tensor()}; });
}

}  // namespace

Texts array_names(const Values& values) {
  UniqueNames names;
  return mapped(values, [&](const Value& value) { return names.claim(value.name()); });
}

std::vector<Path> written_files(const Path& path, const Values& values) {
  if (!is_folder(path)) return {path};
  return mapped(iota(0, std::ssize(values)), [&](int64_t k) { return path / numbered_file("output", k); });
}

bool is_tensor_file_name(const Path& path) {
  return std::ranges::contains(std::array{".npy", ".npz", ".safetensors", ".bin", ".pb"}, extension_of(path));
}

std::vector<NamedDatum> read_tensor_files(const Path& path, const Values& values, std::string_view role) try {
  if (fs::is_directory(path)) return read_folder(path, values, role);
  const Bytes bytes = map_file(path);
  if (extension_of(path) == ".pb")
    return {{"", onnx::read_datum(bytes, values.size() == 1 ? values[0].type() : Type{})}};
  if (is_safetensors(bytes.view))
    return mapped(read_safetensors(bytes).tensors,
                  [](const NamedTensor& item) { return NamedDatum{item.name, item.tensor}; });
  if (is_npy(bytes.view)) return {{"", read_npy(bytes)}};
  if (!is_zip(bytes.view))
    fail(code::unknown_format,
         "the file is no NumPy file, safetensors file or image, and its name ends in none of .bin, .csv, .jsonl and "
         ".pb");
  return mapped(read_zip(bytes), [](const ZipMember& member) {
    return NamedDatum{member.name.substr(0, member.name.rfind(".npy")), read_npy(member.bytes)};
  });
} catch (Error& error) {
  error.blame({std::string(role), path.string()});
  throw;
}

void check_tensor_target(const Path& path, const Values& values) {
  if (is_folder(path)) return;
  const std::string extension = extension_of(path);
  if (!is_tensor_file_name(path) || extension == ".pb")
    fail(code::usage,
         "cannot tell how to write {}: give a .npy, .npz, .safetensors, .bin, .csv, .jsonl, .png or .wav file, or a "
         "folder with a "
         "trailing slash",
         path.string());
  if ((extension == ".npy" || extension == ".bin") && values.size() != 1)
    fail(code::usage, "a {} file holds one array, but there are {} outputs; write a .npz, or pick one with --output",
         extension, values.size());
  for (const Value& value : values)
    if (!value.type().is_tensor() || (value.dtype() == DType::string && !extension.starts_with(".np")))
      fail(code::usage, "a {} file cannot hold \"{}\", which is {}; write to a folder, or pick others with --output",
           extension, value.name(), value.type().dtype_text());
}

void write_tensor_files(const Path& path, const Values& values, const Data& data) {
  check_tensor_target(path, values);
  if (is_folder(path)) fs::create_directories(path);
  const Staging staging(is_folder(path) ? path / "" : path);
  if (is_folder(path)) {
    for (size_t k = 0; k < data.size(); ++k)
      write_file(staging.path().replace_filename(numbered_file("output", k)),
                 {onnx::serialize_datum({values[k].name(), data[k]}, values[k].type())});
  } else if (extension_of(path) == ".npy") {
    write_file(staging.path(), {serialize_npy(data[0].tensor())});
  } else if (extension_of(path) == ".bin") {
    write_file(staging.path(), {raw_data_of(data[0].tensor()).view});
  } else if (extension_of(path) == ".safetensors") {
    write_safetensors(staging.path(), {with_names(values, data)});
  } else {
    write_zip(staging.path(), mapped(with_names(values, data), [](const NamedTensor& item) {
                return ZipMember{item.name + ".npy", Bytes::owning(serialize_npy(item.tensor))};
              }));
  }
  staging.commit();
}

}  // namespace nncv
