#include "formats/model_files.h"

#include "formats/c/c.h"
#include "formats/caffe2/caffe2.h"
#include "formats/nnp/nnp.h"
#include "formats/onnx/onnx.h"
#include "formats/paddle/paddle.h"
#include "formats/paddle/pir.h"
#include "formats/paddle/write.h"
#include "formats/text/text.h"
#include "formats/text/weights.h"

namespace nncv {
namespace {

struct Format {
  std::string_view name;
  bool (*recognizes)(std::string_view bytes);
  Model (*read)(const Bytes& bytes, const Path& path, const ReadOptions& options);
  void (*write)(const Model& model, const Path& path, const WriteOptions& options);
  /// Where they are not simply the files that reading opens.
  std::vector<Path> (*companions)(const Path& file) = nullptr;
};

template <void (*write)(const Model&, const Path&)>
void without_options(const Model& model, const Path& path, const WriteOptions&) {
  write(model, path);
}

const std::array formats{
    Format{text::format, text::recognizes, text::read, without_options<text::write>, text::companions},
    Format{"onnx", onnx::recognizes, onnx::read, without_options<onnx::write>},
    Format{"pdmodel", paddle::recognizes, paddle::read, without_options<paddle::write>},
    Format{"pir", pir::recognizes, pir::read, without_options<pir::write>},
    Format{"nnp", nnp::recognizes, nnp::read, nnp::write},
    Format{"caffe2", caffe2::recognizes, caffe2::read, nullptr},
    Format{c::format, c::recognizes, nullptr, without_options<c::write>, c::companions},
};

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
  for (const Format& format : formats)
    if (format.recognizes(bytes)) return format;
  for (const auto& [start, description] : lookalikes)
    if (bytes.starts_with(start)) fail(code::unknown_format, "the file is no model, but {}", description);
  fail(code::unknown_format, "the file is no ONNX, NNP, Paddle or Caffe2 model");
}

}  // namespace

std::vector<Path> main_files(const Path& path) {
  for (const auto find : {paddle::find_programs, caffe2::find_predict_nets})
    if (std::vector<Path> files = find(path); !files.empty()) return files;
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
  return model;
}

std::vector<Path> companions_of(const Path& file) {
  std::vector<Path> opened;
  try {
    const ReadWatch unheard({});
    const Bytes bytes = map_file(file);
    const Format& format = format_of(bytes.view);
    if (format.companions != nullptr) return format.companions(file);
    const ReadWatch watch([&](const Path& one) { opened.push_back(one); });
    format.read(bytes, file, {});
    return opened;
  } catch (const Error&) {
    return opened;
  }
}

void write_model(const Model& model, const Path& path, const WriteOptions& options) {
  std::ranges::find(formats, model.format, &Format::name)->write(model, path, options);
}

}  // namespace nncv
