#include "formats/images/pixel_convention.h"
#include "formats/tflite/operators.h"
#include "graph/base/blame.h"
#include "graph/base/limits.h"
#include "graph/names.h"
#include "graph/walk.h"

namespace nncv::tflite {
namespace {

constexpr auto signatures_key = "signatures";

/// The options that name a subgraph.
const std::map<std::string, Texts> subgraph_options = {
    {"IF", {"then_branch", "else_branch"}}, {"STABLEHLO_COMPOSITE", {"definition"}}, {"WHILE", {"condition", "body"}}};

/// What the subgraphs of one file share.
struct Reading {
  const StoredFile& file;
  std::vector<const stored::Subgraph*> subgraphs = tables_in(file.root->subgraphs());
  Texts ops = mapped(tables_in(file.root->codes()), [](const stored::Code* code) { return op_name(*code); });
  /// A subgraph is read anew for each op that names it.
  int64_t work_left = limits::unrolled_nodes + std::ssize(file.bytes.view);
  std::optional<int64_t> setup = {};
  std::vector<OptionalInput> variables = {};
};

class SubgraphReader {
 public:
  SubgraphReader(Reading& reading, int64_t index, int depth = 0)
      : reading_(reading),
        stored_(*item_at(reading.subgraphs, index, "subgraph")),
        tensors_(tables_in(stored_.tensors())),
        depth_(depth),
        values_(tensors_.size()) {
    if (depth > limits::nesting) fail(code::too_large, "graphs are nested more than {} deep", limits::nesting);
    spend(std::ssize(tensors_));
    names_.resize(tensors_.size());
    UniqueNames unique;
    for (const int64_t k : concat(concat(copy_of<int64_t>(stored_.inputs()), copy_of<int64_t>(stored_.outputs())),
                                  iota(0, std::ssize(tensors_)))) {
      if (!item_at(names_, k, "tensor").empty()) continue;
      const std::string name = text_of(tensors_[k]->name());
      spend(std::ssize(name) / 16);
      names_[k] = unique.claim(name.empty() ? fmt::format("tensor_{}", k) : name);
    }
  }

  Graph read() {
    Graph graph{text_of(stored_.name())};
    SymbolNames symbols;
    for (const int64_t k : copy_of<int64_t>(stored_.inputs())) {
      if (values_[k]) fail(code::redefined_value, "\"{}\" is an input twice", names_[k]);
      graph.inputs.push_back(values_[k] = Value(names_[k], input_type(k, symbols, graph.inputs.empty())));
    }
    for (const stored::Operator* entry : tables_in(stored_.operators())) graph.nodes.push_back(read_node(*entry));
    for (const int64_t k : copy_of<int64_t>(stored_.outputs())) graph.outputs.push_back(value_at(k));
    if (const Ints ports = concat(copy_of<int64_t>(stored_.inputs()), copy_of<int64_t>(stored_.outputs()));
        std::ranges::any_of(ports, std::bind_front(&SubgraphReader::is_complex, this)))
      fail(code::unsupported, "an input or output of complex numbers is not supported");
    name_last_writes();
    return graph;
  }

  [[nodiscard]] const std::string& name_of_tensor(int64_t index) const { return item_at(names_, index, "tensor"); }

 private:
  void spend(int64_t work) {
    reading_.work_left -= work;
    if (reading_.work_left < 0)
      fail(code::too_large, "the model's subgraphs unroll to more than {} nodes", limits::unrolled_nodes);
  }

  [[nodiscard]] bool is_complex(int64_t k) const {
    return k >= 0 && kind_of(dtype_of(*item_at(tensors_, k, "tensor"))) == Kind::complex;
  }

  [[nodiscard]] Ints extents_of(int64_t k) const {
    Ints extents = copy_of<int64_t>(tensors_[k]->shape());
    limits::expect_rank(std::ssize(extents), names_[k]);
    if (std::ranges::any_of(extents, [](int64_t size) { return size < 0; }))
      fail(code::damaged_file, "\"{}\" has the shape {}", names_[k], extents);
    return extents;
  }

  // Free axes have no names, so only the first input is known to have the batch.
  Type input_type(int64_t k, SymbolNames& symbols, bool is_first) const {
    Shape shape = to_shape(extents_of(k));
    const Ints free = copy_of<int64_t>(tensors_[k]->free_shape());
    for (int64_t axis = 0; axis < std::ssize(shape) && free.size() == shape.size(); ++axis)
      if (free[axis] < 0) shape[axis] = symbols.unnamed(names_[k], axis, is_first && axis == 0);
    return {dtype_of(*tensors_[k]), shape};
  }

  Value value_at(int64_t k) {
    if (k == -1) return {};
    if (!item_at(values_, k, "tensor")) on_behalf_of({"tensor", names_[k]}, [&] { values_[k] = stored_value(k); });
    return values_[k];
  }

  Value stored_value(int64_t k) {
    const stored::Tensor& tensor = *tensors_[k];
    const Ints extents = extents_of(k);
    if (tensor.external_buffer() != 0) fail(code::unsupported, "weights in another file are not supported");
    if (tensor.is_variable()) {
      if (depth_ > 0) fail(code::unsupported, "a variable inside a branch or a loop is not supported");
      const auto quantization = dtype_of(tensor) == DType::int8 ? quantization_of(tensor) : std::nullopt;
      const Tensor zero =
          Tensor::scalar(dtype_of(tensor), quantization ? static_cast<double>(quantization->zeros[0]) : 0);
      const Value start =
          Value::weight(names_[k], Tensor::deferred(zero.dtype(), extents, [=] { return zero.broadcast(extents); }));
      return starts_[k] = start;
    }
    const Bytes bytes = reading_.file.buffer(tensor.buffer());
    if (bytes.view.empty() && tensor.sparsity() == nullptr)
      return product(extents) == 0 ? Value::weight(names_[k], Tensor(dtype_of(tensor), extents)) : Value(names_[k], {});
    return Value::weight(names_[k], contents_of(tensor, bytes));
  }

  // Each kernel works out its result's shape, so the stored one says nothing. Complex numbers become pairs of floats.
  Value new_value(int64_t k, const std::string& name) {
    const DType dtype = dtype_of(*item_at(tensors_, k, "tensor"));
    return values_[k] = Value(name, {is_complex(k) ? DType::undefined : dtype});
  }

  Node read_node(const stored::Operator& entry) {
    Node node{std::string(dialect), item_at(reading_.ops, entry.code(), "op code")};
    const Ints inputs = copy_of<int64_t>(entry.inputs());
    Ints outputs = copy_of<int64_t>(entry.outputs());
    spend(limits::least_body_nodes + std::ssize(inputs) + std::ssize(outputs));
    node.origin = {node.op, outputs.empty() ? "" : name_of_tensor(outputs[0])};
    on_behalf_of(node.origin, [&] {
      node.inputs = mapped(inputs, [&](int64_t k) { return value_at(k); });
      node.outputs = mapped(outputs, [&](int64_t k) { return new_value(k, name_of_tensor(k)); });
      // A recurrent op writes its variables in place. Here they are further outputs.
      const bool recurs = node.op.ends_with("LSTM") || node.op.ends_with("RNN") || node.op == "SVDF";
      for (const int64_t k : inputs)
        if (recurs && starts_.contains(k)) node.outputs.push_back(new_value(outputs.emplace_back(k), ""));
      node.attributes = read_options(reading_.file, node.op, entry);
      add_quantization(node, Quantization::Side::input, inputs);
      add_quantization(node, Quantization::Side::output, outputs);
      if (std::ranges::any_of(inputs, std::bind_front(&SubgraphReader::is_complex, this)))
        node.attributes.emplace_back("is_complex", true);
      add_subgraphs(node);
    });
    return node;
  }

  void add_quantization(Node& node, Quantization::Side side, const Ints& tensors) {
    for (int64_t k = 0; k < std::ssize(tensors); ++k) {
      const auto quantization = tensors[k] >= 0 ? quantization_of(*tensors_[tensors[k]]) : std::nullopt;
      if (!quantization) continue;
      spend(std::ssize(quantization->scales) / 16);
      node.attributes = concat(std::move(node.attributes), quantization->as_attributes(side, k));
    }
  }

  void add_subgraphs(Node& node) {
    if (node.op == "CALL_ONCE") {
      if (reading_.setup || depth_ > 0) fail(code::unsupported, "only one CALL_ONCE is supported, in the main graph");
      reading_.setup = AttributeReader(node.attributes).integer("setup", 0);
    }
    for (const std::string& name : subgraph_options.contains(node.op) ? subgraph_options.at(node.op) : Texts()) {
      const int64_t index = AttributeReader(node.attributes).integer(name, 0);
      erase_attribute(node.attributes, name);
      node.subgraphs.emplace_back(name,
                                  std::make_shared<const Graph>(SubgraphReader(reading_, index, depth_ + 1).read()));
    }
  }

  void name_last_writes() {
    for (const auto& [k, start] : starts_) {
      if (values_[k] == start) continue;
      values_[k].set_name(next_name(start.name()));
      reading_.variables.emplace_back(start, start.type());
    }
  }

  Reading& reading_;
  const stored::Subgraph& stored_;
  std::vector<const stored::Tensor*> tensors_;
  int depth_;
  Texts names_;
  /// What each tensor last was.
  Values values_;
  /// What each variable first is.
  std::map<int64_t, Value> starts_;
};

/// Null if the first subgraph is meant, and has none.
const stored::Signature* chosen_signature(const StoredFile& file, const std::string& key) {
  const auto all = tables_in(file.root->signatures());
  const auto key_of = [](const stored::Signature* signature) { return text_of(signature->key()); };
  const auto found =
      key.empty() ? std::ranges::find(all, 0U, &stored::Signature::subgraph) : std::ranges::find(all, key, key_of);
  if (found == all.end() && !key.empty())
    fail(code::usage, "the model has no signature \"{}\"; it has {}", key, mapped(all, key_of));
  return found != all.end() ? *found : nullptr;
}

}  // namespace

Model read(const Bytes& bytes, const Path& /*path*/, const ReadOptions& options) {
  if (!options.params.empty()) fail(code::usage, "a TFLite file holds its weights, so --params does not apply");
  const StoredFile file(bytes);
  Reading reading{file};
  const stored::Signature* signature = chosen_signature(file, options.signature);
  const int64_t index = signature != nullptr ? signature->subgraph() : 0;
  SubgraphReader reader(reading, index);
  Model model{std::string(dialect), reader.read()};
  model.optional_inputs = reading.variables;
  model.has_new_ports = index != 0;
  resolve_resources(model,
                    reading.setup.transform([&](int64_t setup) { return SubgraphReader(reading, setup, 1).read(); }));
  model.graph.weights = weights_of(model.graph);

  for (const stored::Label* port : signature != nullptr
                                       ? concat(tables_in(signature->inputs()), tables_in(signature->outputs()))
                                       : std::vector<const stored::Label*>())
    if (const std::string& name = reader.name_of_tensor(port->index()); name != text_of(port->name()))
      model.aliases.try_emplace(text_of(port->name()), name);
  if (const auto all = tables_in(file.root->signatures()); all.size() > 1)
    model.metadata = {
        {signatures_key,
         fmt::format("{}", fmt::join(mapped(all, [](const auto* one) { return text_of(one->key()); }), ", "))}};
  if (std::ranges::any_of(tables_in(file.root->buffers()),
                          [](const stored::Buffer* buffer) { return buffer->offset() > 1; }))
    model.metadata.push_back(outer_buffers);
  try {
    if (index == 0) model.metadata = concat(model.metadata, described_use(file, model.graph));
  } catch (const Error& error) {
    // LiteRT runs such a file, but an image must not be prepared by guessing.
    model.metadata = concat(model.metadata, as_onnx_metadata({.unknown_step = error.what()}));
  }
  return model;
}

Texts lost_in_rewriting(const Model& model, const ReadOptions& options) {
  Texts losses;
  for (const auto& entry : model.metadata) {
    if (entry.first == signatures_key && options.signature.empty())
      losses.push_back(
          fmt::format("the result has only one of the signatures {}; --signature says which", entry.second));
    if (entry == description)
      losses.emplace_back("the result lacks the TFLITE_METADATA and the files that are appended with it");
  }
  return losses;
}

}  // namespace nncv::tflite
