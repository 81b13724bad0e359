#include "formats/tensors/tensor_files.h"

#include "formats/onnx/onnx.h"
#include "formats/tensors/npy.h"
#include "formats/zip.h"
#include "graph/names.h"

namespace nncv {
namespace {

namespace fs = std::filesystem;

bool is_folder(const Path& path) { return !path.has_filename() || fs::is_directory(path); }

std::vector<NamedDatum> read_folder(const Path& folder, const Values& values, std::string_view role) {
  std::vector<NamedDatum> data;
  for (const Value& value : values)
    data.emplace_back(value.name(),
                      onnx::read_datum(map_file(folder / fmt::format("{}_{}.pb", role, data.size())), value.type()));
  return data;
}

}  // namespace

std::vector<NamedDatum> read_tensor_files(const Path& path, const Values& values, std::string_view role) try {
  if (fs::is_directory(path)) return read_folder(path, values, role);
  const Bytes bytes = map_file(path);
  if (path.extension() == ".pb") return {{"", onnx::read_datum(bytes, values.size() == 1 ? values[0].type() : Type{})}};
  if (!is_zip(bytes.view)) return {{"", read_npy(bytes)}};
  return mapped(read_zip(bytes), [](const ZipMember& member) {
    return NamedDatum{member.name.substr(0, member.name.rfind(".npy")), read_npy(member.bytes)};
  });
} catch (Error& error) {
  error.blame({std::string(role), path.string()});
  throw;
}

void check_tensor_target(const Path& path, const Values& values) {
  if (is_folder(path)) return;
  if (path.extension() != ".npy" && path.extension() != ".npz")
    fail(code::usage, "cannot tell how to write {}: give a .npy or .npz file, or a folder with a trailing slash",
         path.string());
  if (path.extension() == ".npy" && values.size() != 1)
    fail(code::usage, "a .npy file holds one array, but there are {} outputs; write a .npz, or pick one with --output",
         values.size());
  for (const Value& value : values)
    if (!value.type().is_tensor())
      fail(code::usage,
           "NumPy's files cannot hold \"{}\", which is {}; write to a folder, or pick others with --output",
           value.name(), value.type().dtype_text());
}

void write_tensor_files(const Path& path, const Values& values, const Data& data) {
  check_tensor_target(path, values);
  if (is_folder(path)) fs::create_directories(path);
  const Staging staging(is_folder(path) ? path / "output_0.pb" : path);
  if (is_folder(path)) {
    for (size_t k = 0; k < data.size(); ++k)
      write_file(staging.path().replace_filename(fmt::format("output_{}.pb", k)),
                 {onnx::serialize_datum({values[k].name(), data[k]}, values[k].type())});
  } else if (path.extension() == ".npy") {
    write_file(staging.path(), {serialize_npy(data[0].tensor())});
  } else {
    UniqueNames names;
    write_zip(staging.path(), mapped(iota(0, std::ssize(data)), [&](int64_t k) {
                return ZipMember{names.claim(values[k].name()) + ".npy",
                                 Bytes::owning(serialize_npy(data[k].tensor()))};
              }));
  }
  staging.commit();
}

}  // namespace nncv
