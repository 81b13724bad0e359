#include "formats/tensors/safetensors.h"
#include "formats/torch/torch.h"

namespace nncv::torch {
namespace {

Path weights_beside(Path source) { return source.replace_extension(".safetensors"); }

}  // namespace

void write(const Model& model, const Path& path) {
  if (path == weights_beside(path)) fail(code::usage, "the code cannot have the name of its own weights");
  write_file(path, {model.remainder});
  const auto entry = [](const Value& weight) { return NamedTensor{weight.name(), *weight.known()}; };
  write_safetensors(weights_beside(path),
                    {mapped(model.graph.weights, entry), {{"format", "pt"}, {"written by", "nncv for PyTorch"}}});
}

bool recognizes(std::string_view bytes) { return bytes.starts_with(banner); }

// Weights that have been trained and saved since are no longer ours to replace.
std::vector<Path> companions(const Path& source) {
  const Path weights = weights_beside(source);
  return read_safetensors(map_file(weights)).metadata.contains("written by") ? std::vector{weights}
                                                                             : std::vector<Path>{};
}

}  // namespace nncv::torch
