#include "fuzz/targets.h"

#include <cstring>

#include "converters/lower.h"
#include "formats/caffe2/caffe2.h"
#include "formats/nnp/container.h"
#include "formats/nnp/nnp.h"
#include "formats/onnx/onnx.h"
#include "formats/paddle/pir.h"
#include "formats/paddle/variables.h"
#include "formats/tensors/npy.h"
#include "formats/tensors/safetensors.h"
#include "formats/text/text.h"
#include "formats/tflite/tflite.h"
#include "graph/base/limits.h"
#include "jobs/info.h"
#include "validators/checks/check.h"

namespace nncv::fuzz {
namespace {

// A tensor's bytes are not touched until they are used. Writing it out uses all of them.
void use(const Tensor& tensor) { std::ignore = serialize_npy(tensor); }

// A change to a header would seldom get past its stored length, so that is mended in every other file.
template <class Length>
Bytes with_length_mended(const Bytes& file, size_t place, size_t last_of_header) {
  const size_t start = place + sizeof(Length);
  if (file.view.size() % 2 == 0 || last_of_header < start || last_of_header >= file.view.size()) return file;
  std::string mended(file.view);
  const auto length = static_cast<Length>(last_of_header + 1 - start);
  std::memcpy(&mended[place], &length, sizeof length);
  return Bytes::owning(std::move(mended));
}

void take_npy(const Bytes& file) { use(read_npy(with_length_mended<uint16_t>(file, 8, file.view.find('\n', 10)))); }

void take_safetensors(const Bytes& file) {
  const Bytes mended = with_length_mended<uint64_t>(file, 0, file.view.rfind('}'));
  for (const NamedTensor& entry : read_safetensors(mended).tensors) use(entry.tensor);
}

void take_paddle_tensor(const Bytes& file) {
  if (const std::optional<Tensor> tensor = paddle::read_only_tensor(file)) use(*tensor);
}

// What `info` and `check` do. Nothing lies beside the file, so weights that are not in it have only their types.
template <auto recognizes, auto read>
void take_model(const Bytes& file) {
  if (!recognizes(file.view)) return;
  // NNP's loops may rightly unroll to far more, which would take the sanitizers minutes.
  const limits::Allowance allowance(limits::Work::unrolling, 10'000);
  const Model model = read(file, "/nonexistent/model", {});
  const Translation lowered = lower(model);
  std::ignore = summarize(model, lowered);
  std::ignore = check(model, {});
}

// libzip and HDF5 have no counters to guide the search. `./dev fuzz --damage` reaches them.
bool is_loose_nnp(std::string_view bytes) { return nnp::recognizes(bytes) && !is_zip(bytes) && !nnp::is_hdf5(bytes); }

}  // namespace

std::span<const Target> targets() {
  static constexpr auto table = std::to_array<Target>({
      {"npy", take_npy},
      {"safetensors", take_safetensors},
      {"paddle-tensor", take_paddle_tensor},
      {"onnx", take_model<onnx::recognizes, onnx::read>},
      {"nnp", take_model<is_loose_nnp, nnp::read>},
      {"pdmodel", take_model<paddle::recognizes, paddle::read>},
      {"pir", take_model<pir::recognizes, pir::read>},
      {"caffe2", take_model<caffe2::recognizes, caffe2::read>},
      {"tflite", take_model<tflite::recognizes, tflite::read>},
      {"nncv", take_model<text::recognizes, text::read>},
  });
  return table;
}

}  // namespace nncv::fuzz
