#include "formats/tensors/raw.h"
#include "formats/tflite/operators.h"
#include "graph/names.h"
#include "graph/walk.h"

namespace nncv::tflite {
namespace {

template <class Table>
using Offsets = std::vector<flatbuffers::Offset<Table>>;

constexpr size_t buffer_alignment = 16;

size_t aligned_size(size_t size) { return (size + buffer_alignment - 1) / buffer_alignment * buffer_alignment; }

// With 1 for each free axis of the inputs, as a runtime that cannot resize them takes it.
int32_t size_at_one(const Dim& size) {
  Bindings ones;
  for (const std::string& symbol : size.symbols()) ones[symbol] = 1;
  const Dim least = size.substitute(ones);
  return static_cast<int32_t>(size.is_constant() || (least.is_constant() && least.value() > 0) ? least.value() : 1);
}

/// What the subgraphs of one file share.
class FileWriter {
 public:
  /// With a `tail_start`, the buffers' bytes are to follow the tables from there on.
  FileWriter(const Model& model, std::optional<size_t> tail_start) : aliases_(model.aliases), tail_end_(tail_start) {
    buffers_.push_back(stored::CreateBuffer(out));
    add_subgraph(model.graph);
    Offsets<stored::Label> metadata;
    for (const auto& [key, value] : model.metadata)
      metadata.push_back(
          stored::CreateLabelDirect(out, (std::string(own_metadata) + key).c_str(), add_buffer(Bytes::owning(value))));
    const Offsets<stored::Signature> signatures = {signature_};
    stored::FinishFileBuffer(out, stored::CreateFileDirect(out, 3, &codes_, &subgraphs_, "nncv", &buffers_, nullptr,
                                                           &metadata, &signatures));
  }

  int32_t add_subgraph(const Graph& graph);

  uint32_t buffer_of(const Tensor& tensor) {
    if (tensor.count() == 0) return 0;
    const auto [entry, is_new] = buffer_numbers_.try_emplace(tensor.identity());
    if (is_new) entry->second = add_buffer(raw_data_of(tensor.transient()));
    return entry->second;
  }

  uint32_t code_of(const Node& node) {
    const auto version = static_cast<int32_t>(node.version.value_or(1));
    const int32_t number = builtin_number(node.op);
    const auto [entry, is_new] = code_numbers_.try_emplace({number, version}, codes_.size());
    if (is_new)
      codes_.push_back(stored::CreateCode(out, static_cast<int8_t>(std::min(number, INT8_MAX)), 0, version, number));
    return entry->second;
  }

  flatbuffers::FlatBufferBuilder out;
  std::vector<Bytes> tail;

 private:
  uint32_t add_buffer(const Bytes& bytes) {
    const size_t size = bytes.view.size();
    if (tail_end_) {
      buffers_.push_back(
          stored::CreateBuffer(out, 0, std::exchange(*tail_end_, *tail_end_ + aligned_size(size)), size));
      tail.push_back(bytes);
    } else {
      out.ForceVectorAlignment(size, 1, buffer_alignment);
      buffers_.push_back(
          stored::CreateBuffer(out, out.CreateVector(reinterpret_cast<const uint8_t*>(bytes.view.data()), size)));
    }
    return buffers_.size() - 1;
  }

  const std::map<std::string, std::string>& aliases_;
  std::optional<size_t> tail_end_;
  Offsets<stored::Buffer> buffers_;
  Offsets<stored::Code> codes_;
  Offsets<stored::Subgraph> subgraphs_;
  flatbuffers::Offset<stored::Signature> signature_;
  HashMap<const void*, uint32_t> buffer_numbers_;
  std::map<std::pair<int32_t, int32_t>, uint32_t> code_numbers_;
};

class SubgraphWriter {
 public:
  SubgraphWriter(FileWriter& file, const Graph& graph) : file_(file), out_(file.out), graph_(graph), names_(graph) {
    for (const Node& node : graph.nodes) {
      note_quantization(node, Quantization::Side::input, node.inputs);
      note_quantization(node, Quantization::Side::output, node.outputs);
    }
  }

  flatbuffers::Offset<stored::Subgraph> write() {
    const std::vector<int32_t> inputs = indices_of(graph_.inputs);
    const Offsets<stored::Operator> operators =
        mapped(graph_.nodes, std::bind_front(&SubgraphWriter::write_node, this));
    const std::vector<int32_t> outputs = indices_of(graph_.outputs);
    return stored::CreateSubgraphDirect(out_, &tensors_, &inputs, &outputs, &operators, graph_.name.c_str());
  }

  flatbuffers::Offset<stored::Signature> write_signature(const std::map<std::string, std::string>& aliases) {
    const auto label = [&](const Value& port) {
      const auto alias = std::ranges::find(aliases, names_(port), [](const auto& entry) { return entry.second; });
      return stored::CreateLabelDirect(out_, (alias != aliases.end() ? alias->first : names_(port)).c_str(),
                                       indices_.at(port));
    };
    const Offsets<stored::Label> inputs = mapped(graph_.inputs, label), outputs = mapped(graph_.outputs, label);
    return stored::CreateSignatureDirect(out_, &inputs, &outputs, "serving_default");
  }

 private:
  void note_quantization(const Node& node, Quantization::Side side, const Values& values) {
    for (int64_t k = 0; k < std::ssize(values); ++k)
      if (const auto how = Quantization::of(AttributeReader(node.attributes), side, k))
        quantizations_.emplace(values[k], *how);
  }

  std::vector<int32_t> indices_of(const Values& values) {
    return mapped(values, [&](const Value& value) {
      if (!value) return -1;
      const auto [entry, is_new] = indices_.try_emplace(value, tensors_.size());
      if (is_new) tensors_.push_back(write_tensor(value));
      return entry->second;
    });
  }

  flatbuffers::Offset<stored::Tensor> write_tensor(const Value& value) {
    const Shape shape = value.type().shape.value_or(Shape());
    const auto extents = mapped(shape, size_at_one);
    const auto free_extents =
        mapped(shape, [](const Dim& size) { return size.is_constant() ? size_at_one(size) : -1; });
    flatbuffers::Offset<stored::Quantization> quantization;
    if (const auto found = quantizations_.find(value); found != quantizations_.end()) {
      const auto& [scales, zeros, axis] = found->second;
      const std::vector<float> singles = listed<float>(scales);
      quantization =
          stored::CreateQuantizationDirect(out_, nullptr, nullptr, &singles, &zeros, 0, 0, static_cast<int32_t>(axis));
    }
    const auto type = number_of(value.dtype());
    if (!type) fail(code::unsupported, "TFLite has no tensors of {}", value.dtype());
    return stored::CreateTensorDirect(out_, &extents, *type, value.is_weight() ? file_.buffer_of(*value.known()) : 0,
                                      names_(value).c_str(), quantization, false, 0,
                                      is_fixed(shape) ? nullptr : &free_extents, value.has_shape());
  }

  flatbuffers::Offset<stored::Operator> write_node(Node node) {
    for (const auto& [name, graph] : node.subgraphs) node.attributes.emplace_back(name, file_.add_subgraph(*graph));
    const std::vector<int32_t> inputs = indices_of(node.inputs), outputs = indices_of(node.outputs);
    const auto [kind, options] = write_options(out_, node);
    return stored::CreateOperatorDirect(out_, file_.code_of(node), &inputs, &outputs, kind, options);
  }

  FileWriter& file_;
  flatbuffers::FlatBufferBuilder& out_;
  const Graph& graph_;
  ValueNames names_;
  ValueMap<Quantization> quantizations_;
  ValueMap<int32_t> indices_;
  Offsets<stored::Tensor> tensors_;
};

int32_t FileWriter::add_subgraph(const Graph& graph) {
  const size_t index = subgraphs_.size();
  subgraphs_.emplace_back();
  SubgraphWriter writer(*this, graph);
  subgraphs_[index] = writer.write();
  if (index == 0) signature_ = writer.write_signature(aliases_);
  return static_cast<int32_t>(index);
}

std::string_view tables_of(const FileWriter& file) {
  return {reinterpret_cast<const char*>(file.out.GetBufferPointer()), file.out.GetSize()};
}

}  // namespace

void write(const Model& model, const Path& path) {
  if (!model.files.empty()) return write_file(path, {map_file(model.files[0]).view});
  // A FlatBuffer ends at 2 GB. Smaller files keep their buffers inside it, since TFLite Micro finds no others.
  constexpr int64_t most_bytes_inside = 2'000'000'000;
  const Ints sizes = mapped(weights_of(model.graph), [](const Value& weight) { return weight.known()->byte_count(); });
  if (std::ranges::fold_left(sizes, int64_t{0}, std::plus()) <= most_bytes_inside)
    return write_file(path, {tables_of(FileWriter(model, {}))});

  const FileWriter file(model, aligned_size(tables_of(FileWriter(model, buffer_alignment)).size()));
  const std::string zeros(buffer_alignment, 0);
  std::vector<std::string_view> parts;
  for (const std::string_view part : concat({tables_of(file)}, mapped(file.tail, &Bytes::view)))
    parts =
        concat(std::move(parts), {part, std::string_view(zeros).substr(0, aligned_size(part.size()) - part.size())});
  write_file(path, parts);
}

}  // namespace nncv::tflite
