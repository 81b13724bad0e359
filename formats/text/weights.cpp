#include "formats/text/weights.h"

#include <simdjson.h>

#include "formats/tensors/safetensors.h"

namespace nncv::text {
namespace {

const std::map<std::string, std::string> own_mark = {{"made_for", "nncv"}};

// A type that safetensors lacks travels as its bytes.
Tensor as_stored(const Tensor& tensor) {
  if (safetensors_can_hold(tensor)) return tensor;
  return Tensor::view(DType::uint8, {tensor.byte_count()}, tensor.bytes(), std::make_shared<const Tensor>(tensor));
}

std::optional<Tensor> as_declared(const Tensor& stored, const Value& declared) {
  if (type_of(stored) == declared.type()) return stored;
  const DType dtype = declared.dtype();
  const bool is_bytes = dtype != DType::string && !safetensors_can_hold(Tensor(dtype, {1})) &&
                        type_of(stored) == Type{DType::uint8, Shape{product(declared.shape()) * size_of(dtype)}};
  if (!is_bytes) return std::nullopt;
  return Tensor::view(dtype, declared.extents(), stored.bytes(), std::make_shared<const Tensor>(stored));
}

}  // namespace

Path weights_file(const Path& text_file) { return Path(text_file).replace_extension(".safetensors"); }

bool can_store(const std::string& name, DType dtype) {
  return dtype != DType::string && name != "__metadata__" && simdjson::validate_utf8(name);
}

void write_weights(const Path& text_file, const std::vector<NamedDatum>& weights) {
  if (weights.empty()) return;
  if (weights_file(text_file) == text_file) fail(code::usage, "the text and its weights cannot have one name");
  const auto stored = [](const NamedDatum& weight) {
    return NamedTensor{weight.name, as_stored(weight.datum.tensor())};
  };
  write_safetensors(weights_file(text_file), {mapped(weights, stored), own_mark});
}

std::vector<Path> companions(const Path& text_file) {
  const Path file = weights_file(text_file);
  return read_safetensors(map_file(file)).metadata == own_mark ? std::vector{file} : std::vector<Path>{};
}

Value StoredWeights::leave_unfilled(const Value& declared, Code kind, std::string message) {
  const Diagnostic fault{Severity::error, kind, std::move(message)};
  if (model_.diagnostics.empty() || model_.diagnostics.back() != fault) model_.diagnostics.push_back(fault);
  return model_.unfilled.emplace_back(declared);
}

Value StoredWeights::fill(const Value& declared) {
  if (!exists(path_))
    return leave_unfilled(declared, code::missing_weights,
                          fmt::format("the weights are not in {}; name their file with --params", path_.string()));
  if (!tensors_) {
    tensors_.emplace();
    for (const auto& [name, tensor] : read_safetensors(map_file(path_)).tensors) tensors_->emplace(name, tensor);
  }
  const auto found = tensors_->find(declared.name());
  if (found == tensors_->end())
    return leave_unfilled(declared, code::missing_weights,
                          fmt::format("{} has no tensor \"{}\"", path_.string(), declared.name()));
  if (auto tensor = as_declared(found->second, declared)) return Value::weight(declared.name(), *std::move(tensor));
  return leave_unfilled(declared, code::wrong_weights,
                        fmt::format("the weight \"{}\" is {}, but {} has {}", declared.name(), declared.type(),
                                    path_.string(), type_of(found->second)));
}

}  // namespace nncv::text
