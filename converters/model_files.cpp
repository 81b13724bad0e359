#include "converters/model_files.h"

#include "converters/format.h"
#include "formats/paddle/deployment.h"

namespace nncv {
namespace {

// Files that people mistake for a model, by how they begin.
constexpr auto lookalikes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\x93NUMPY", "a NumPy array"},
    {"\x80", "a Python pickle"},
    {"\x1f\x8b", "a gzip archive; unpack it first"},
    {"graph ", "nncv's text without its first line, \"nncv 1\", perhaps"},
    {"<", "a web page or XML; a download may have failed"},
    {std::string_view("\0\0\0\0\0\0\0\0", 8), "Paddle's weights, perhaps; give the program that lies beside them"},
    {std::string_view("\2\0", 2), "Paddle Lite's .nb, perhaps; give the program that it was made from"},
});

const Format& format_of(std::string_view bytes) {
  for (const Format& format : all_formats())
    if (format.finding.recognizes(bytes)) return format;
  for (const auto& [start, description] : lookalikes)
    if (bytes.starts_with(start)) fail(code::unknown_format, "the file is no model, but {}", description);
  fail(code::unknown_format, "the file is no ONNX, NNP, Paddle, Caffe2 or TFLite model");
}

}  // namespace

std::vector<Path> main_files(const Path& path) {
  for (const Format& format : all_formats()) {
    if (format.finding.main_files == nullptr) continue;
    if (std::vector<Path> files = format.finding.main_files(path); !files.empty()) return files;
  }
  return {path};
}

Model read_model(const Path& path, const ReadOptions& options) {
  const Path file = main_files(path).front();
  if (std::filesystem::is_directory(file))
    fail(code::unknown_format, "the directory holds no Paddle program or Caffe2 net; give a model's file");
  Texts opened;
  const ReadWatch watch([&](const Path& one) { opened.push_back(one); });
  const Bytes bytes = map_file(file);
  const Format& format = format_of(bytes.view);
  if (format.read == nullptr)
    fail(code::unknown_format, "the file is source code that nncv wrote; give the model that it was made from");
  Model model = format.read(bytes, file, options);
  model.files = opened;
  // That file is the toolkit's and not the model's, so it is no companion: writing over the model leaves it alone.
  if (format.writing.framework == "paddle") model.metadata = concat(model.metadata, paddle::deployment_metadata(file));
  return model;
}

std::vector<Path> companions_of(const Path& file) {
  std::vector<Path> opened;
  try {
    const ReadWatch unheard({});
    const Bytes bytes = map_file(file);
    const Format& format = format_of(bytes.view);
    if (format.finding.companions != nullptr) return format.finding.companions(file);
    const ReadWatch watch([&](const Path& one) { opened.push_back(one); });
    format.read(bytes, file, {});
    return opened;
  } catch (const Error&) {
    return opened;
  }
}

void write_model(const Model& model, const Path& path, const WriteOptions& options) {
  format_named(model.format).writing.write(model, path, options);
}

}  // namespace nncv
