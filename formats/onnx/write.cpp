#include "formats/onnx/notes.h"
#include "formats/onnx/protos.h"
#include "formats/tensors/raw.h"
#include "graph/walk.h"

namespace nncv::onnx {
namespace {

// Protocol Buffers cannot read a message of 2 GB. This leaves room for the graph itself.
constexpr int64_t most_inline_bytes = (int64_t{1} << 31) - (64 << 20);
// Shape inference reads small weights, and does not look for them in external data.
constexpr int64_t least_external_bytes = 1024;
constexpr int64_t page = 4096;

// Opset 9 came with IR version 4, and so on.
int64_t least_ir_version(int64_t opset) {
  constexpr std::array first_opsets{9, 10, 11, 12, 15, 19, 21, 23, 24, 25};
  return 3 + std::ranges::count_if(first_opsets, [&](int64_t first) { return opset >= first; });
}

// IR version 3 wants every weight among the inputs too.
void list_weights_as_inputs(proto::GraphProto& graph) {
  std::set<std::string> listed;
  for (const auto& input : graph.input()) listed.insert(input.name());
  for (const auto& weight : graph.initializer()) {
    if (listed.contains(weight.name())) continue;
    auto& input = *graph.add_input();
    input.set_name(weight.name());
    write_type({dtype_numbered(weight.data_type()), Shape(weight.dims().begin(), weight.dims().end())}, {},
               *input.mutable_type());
  }
}

void add_metadata(const Metadata& metadata, proto::ModelProto& message) {
  for (const auto& [key, value] : metadata) {
    auto& entry = *message.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
}

class ExternalFile {
 public:
  explicit ExternalFile(const Path& model) : path_(model.string() + ".data") {}

  void store(const Tensor& tensor, proto::TensorProto& message) {
    if (tensor.dtype() == DType::string || tensor.byte_count() < least_external_bytes)
      return write_tensor(tensor, message);
    describe_tensor(tensor, message);
    append(Bytes::owning(std::string((page - (size_ % page)) % page, 0)));
    const int64_t offset = size_;
    append(raw_data_of(tensor));

    message.set_data_location(proto::TensorProto::EXTERNAL);
    for (const auto& [key, value] :
         {std::pair("location", path_.filename().string()), std::pair("offset", fmt::to_string(offset)),
          std::pair("length", fmt::to_string(size_ - offset))}) {
      auto& entry = *message.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
  }

  void write() const {
    if (!parts_.empty()) write_file(path_, mapped(parts_, &Bytes::view));
  }

 private:
  void append(Bytes part) {
    size_ += std::ssize(part.view);
    parts_.push_back(std::move(part));
  }

  Path path_;
  std::vector<Bytes> parts_;
  int64_t size_ = 0;
};

int64_t weight_bytes(const Graph& graph) {
  const Values used = weights_of(graph);
  ValueSet weights(used.begin(), used.end());
  weights.insert(graph.weights.begin(), graph.weights.end());
  return std::ranges::fold_left(mapped(weights, [](const Value& weight) { return weight.known()->byte_count(); }), 0,
                                std::plus{});
}

}  // namespace

void write(const Model& model, const Path& path) {
  proto::ModelProto message;
  if (!message.ParseFromString(model.remainder)) std::unreachable();  // The reader made it.
  if (!message.has_producer_name()) message.set_producer_name("nncv");
  if (model.functions.empty()) message.clear_functions();
  message.clear_opset_import();
  for (const auto& [name, version] : model.versions) {
    auto& opset = *message.add_opset_import();
    opset.set_domain(domain_of(name));
    opset.set_version(version);
  }
  // A file that is written as it was read keeps its IR version, which may be what its functions or metadata need.
  const bool is_as_read = !model.files.empty();
  const int64_t opset = model.versions.contains(std::string(dialect)) ? model.versions.at(std::string(dialect)) : 1;
  message.set_ir_version(std::max({is_as_read ? std::min<int64_t>(message.ir_version(), proto::IR_VERSION) : 0,
                                   least_ir_version(opset), int64_t{model.optional_inputs.empty() ? 0 : 4}}));
  if (model.remainder.empty()) add_metadata(model.metadata, message);

  write_notes_on_model(model.notes, message);
  if (!model.has_external_data && weight_bytes(model.graph) <= most_inline_bytes) {
    write_graph(model, write_tensor, *message.mutable_graph());
  } else {
    ExternalFile external(path);
    write_graph(
        model, [&](const Tensor& tensor, proto::TensorProto& to) { external.store(tensor, to); },
        *message.mutable_graph());
    external.write();
  }
  if (message.ir_version() == 3) list_weights_as_inputs(*message.mutable_graph());
  if (message.ByteSizeLong() > INT_MAX)
    fail(code::too_large, "the graph does not fit into 2 GB even without its weights");
  write_file(path, {message.SerializeAsString()});
}

}  // namespace nncv::onnx
