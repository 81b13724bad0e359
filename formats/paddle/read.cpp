#include <ranges>

#include "formats/io/wire.h"
#include "formats/paddle/program.pb.h"
#include "formats/paddle/variables.h"
#include "graph/base/limits.h"
#include "graph/walk.h"

namespace nncv::paddle {
namespace {

constexpr int64_t first_version_with_scalars = 2'005'000;

Attribute::Content scalars_of(const std::vector<proto::Scalar>& scalars) {
  if (std::ranges::any_of(scalars, &proto::Scalar::has_complex)) return {};
  const auto whole = [](const proto::Scalar& scalar) -> int64_t { return scalar.boolean() ? 1 : scalar.integer(); };
  if (std::ranges::none_of(scalars, &proto::Scalar::has_real)) return mapped(scalars, whole);
  return mapped(scalars,
                [&](const auto& scalar) -> double { return scalar.has_real() ? scalar.real() : whole(scalar); });
}

Attribute::Content content_of(const proto::Op::Attribute& stored) {
  switch (static_cast<AttributeType>(stored.type())) {
    case AttributeType::int32: return int64_t{stored.int32_value()};
    case AttributeType::int64: return stored.int64_value();
    case AttributeType::boolean: return int64_t{stored.boolean()};
    case AttributeType::block: return int64_t{stored.block()};
    case AttributeType::float32: return double{stored.float32_value()};
    case AttributeType::float64: return stored.float64_value();
    case AttributeType::text: return stored.text();
    case AttributeType::variable: return stored.variable();
    case AttributeType::int32s: return listed<int64_t>(stored.int32_values());
    case AttributeType::int64s: return listed<int64_t>(stored.int64_values());
    case AttributeType::booleans: return listed<int64_t>(stored.booleans());
    case AttributeType::blocks: return listed<int64_t>(stored.blocks());
    case AttributeType::float32s: return listed<double>(stored.float32_values());
    case AttributeType::float64s: return listed<double>(stored.float64_values());
    case AttributeType::texts: return listed<std::string>(stored.texts());
    case AttributeType::variables: return listed<std::string>(stored.variables());
    case AttributeType::scalar: return scalars_of({stored.scalar()});
    case AttributeType::scalars: return scalars_of(listed<proto::Scalar>(stored.scalars()));
  }
  fail(code::unsupported, "the attribute \"{}\" is of kind {}, which is not supported", stored.name(), stored.type());
}

// Before Paddle had scalars, no dims meant that nobody recorded them.
Type declared_type(const proto::Variable& variable, int64_t version) {
  const proto::Variable::Type& type = variable.type();
  if (type.kind() == std::to_underlying(VariableKind::array))
    return {element_type_numbered(type.array().tensor().element_type()), std::nullopt, Container::sequence};
  if (!type.has_dense()) return {};
  const proto::TensorDescription& tensor = type.dense().tensor();
  const DType dtype = element_type_numbered(tensor.element_type());
  if (tensor.dims().empty() && version < first_version_with_scalars) return {dtype};
  return {dtype, declared_shape(listed<int64_t>(tensor.dims()))};
}

std::map<std::string, Type> parameters_of(const proto::Program& program) {
  std::map<std::string, Type> parameters;
  for (const proto::Block& block : program.blocks())
    for (const proto::Variable& variable : block.variables())
      if (variable.persistable() && variable.type().kind() == std::to_underlying(VariableKind::dense))
        parameters.emplace(variable.name(), declared_type(variable, program.version().number()));
  return parameters;
}

// Assigning to a variable overwrites its declared shape. So an input that a decoder lengthens has lost its own length.
void free_grown_axes(const Graph& graph) {
  ValueMap<int64_t> joined_along;
  for_each_node(graph, [&](const Node& node) {
    if (node.outputs.size() != 1) return;
    const Value &source = node.input(0), &target = node.outputs[0];
    if (node.op == "concat") joined_along[target] = AttributeReader(node.attributes).integer("axis", 0);
    if (node.op != "assign" || !joined_along.contains(source) || !std::ranges::contains(graph.inputs, target)) return;
    const int64_t axis = joined_along.at(source);
    if (!target.has_shape() || axis < -target.rank() || axis >= target.rank()) return;
    const Shape shape = replaced(target.shape(), normalize_axis(axis, target.rank()), Dim::unknown());
    target.set_type(target.type().with_shape(shape));
  });
}

class BlockReader {
 public:
  BlockReader(const proto::Program& program, const std::map<std::string, Value>& weights) : program_(program) {
    for (const proto::Block& block : program.blocks()) {
      if (block.parent() >= std::ssize(scopes_))
        fail(code::damaged_file, "block {} lies in block {}, which does not come before it", scopes_.size(),
             block.parent());
      auto& scope = scopes_.emplace_back();
      for (const proto::Variable& variable : block.variables()) {
        const std::string& name = variable.name();
        const bool is_weight = variable.persistable() && weights.contains(name);
        scope[name] = is_weight ? weights.at(name) : Value(name, declared_type(variable, program.version().number()));
      }
    }
  }

  [[nodiscard]] bool is_read(int block) const { return read_.contains(block); }

  Graph read(int block, int depth = 0) {
    if (depth > limits::nesting) fail(code::too_large, "blocks are nested more than {} deep", limits::nesting);
    read_.insert(block);
    Graph graph{fmt::format("block{}", block)};
    proto::Block remainder = program_.blocks(block);
    remainder.clear_ops();
    std::multimap<int64_t, Value> feeds, fetches;
    for (const auto& [position, op] : std::views::enumerate(program_.blocks(block).ops())) {
      Node node = read_node(op, block, depth);
      if (block != 0 || (node.op != "feed" && node.op != "fetch")) {
        graph.nodes.push_back(std::move(node));
        continue;
      }
      if (node.inputs.size() != 1 || node.outputs.size() != 1)
        fail(code::damaged_file, "a {} must have one input and one output", node.op);
      const int64_t column = AttributeReader(node.attributes).integer("col");
      if (node.op == "feed")
        feeds.emplace(column, node.outputs[0]);
      else
        fetches.emplace(column, node.inputs[0]);
      (*remainder.add_ops() = op).set_position(position);
    }
    std::ranges::copy(std::views::values(feeds), std::back_inserter(graph.inputs));
    std::ranges::copy(std::views::values(fetches), std::back_inserter(graph.outputs));
    // A program that was not saved for inference has no feeds, and only marks the variables that are to be fed.
    for (const proto::Variable& variable : remainder.variables())
      if (block == 0 && feeds.empty() && variable.need_check_feed() && !variable.persistable())
        graph.inputs.push_back(find(variable.name(), block));
    graph.remainder = remainder.SerializeAsString();
    return graph;
  }

 private:
  // A name that no block declares gets a value with no type.
  Value find(const std::string& name, int block) {
    for (int scope = block; scope >= 0; scope = program_.blocks(scope).parent())
      if (const auto found = scopes_[scope].find(name); found != scopes_[scope].end()) return found->second;
    return scopes_[0].try_emplace(name, name, Type{}).first->second;
  }

  Node read_node(const proto::Op& op, int block, int depth) {
    Node node{std::string(dialect), op.type()};
    const auto add_slot = [&](Values& values, std::vector<Slot>& slots, const std::string& name,
                              const auto& variables) {
      slots.emplace_back(name, std::ssize(variables));
      for (const std::string& variable : variables) values.push_back(find(variable, block));
    };
    for (const auto& slot : op.inputs()) add_slot(node.inputs, node.input_slots, slot.name(), slot.variables());
    for (const auto& slot : op.outputs()) add_slot(node.outputs, node.output_slots, slot.name(), slot.variables());
    node.origin = {node.op, fmt::format("block{}/{}", block, label_of(op))};

    proto::Op remainder;
    remainder.set_type(op.type());
    if (op.has_is_target()) remainder.set_is_target(op.is_target());
    for (const proto::Op::Attribute& stored : op.attributes()) {
      Attribute& attribute = node.attributes.emplace_back(stored.name());
      attribute.content = content_of(stored);
      attribute.stored_type = stored.type();
      const auto type = static_cast<AttributeType>(stored.type());
      if (type == AttributeType::variable || type == AttributeType::variables)
        add_slot(node.inputs, node.input_slots, attribute.name, attribute.as<Texts>());
      if (type == AttributeType::block || type == AttributeType::blocks) read_subgraphs(node, attribute, depth);
      if (type == AttributeType::scalar || type == AttributeType::scalars) *remainder.add_attributes() = stored;
    }
    node.captures = captures_of(node.subgraphs);
    node.remainder = remainder.SerializeAsString();
    return node;
  }

  // A block belongs to the first op that names it, so none can hold itself.
  void read_subgraphs(Node& node, const Attribute& attribute, int depth) {
    for (const int64_t block : attribute.as<Ints>()) {
      if (block < 0 || block >= program_.blocks_size())
        fail(code::damaged_file, "a {} op runs block {}, which the program lacks; the file may be cut off", node.op,
             block);
      if (!is_read(block)) node.subgraphs.emplace_back(attribute.name, std::make_shared<Graph>(read(block, depth + 1)));
    }
  }

  // An op has no name, so it goes by its main output.
  static std::string label_of(const proto::Op& op) {
    std::string label;
    for (const auto& slot : op.outputs())
      if (!slot.variables().empty() && (label.empty() || slot.name() == "Out" || slot.name() == "Y"))
        label = slot.variables(0);
    return label.empty() ? op.type() : label;
  }

  const proto::Program& program_;
  std::vector<HashMap<std::string, Value>> scopes_;
  std::set<int> read_;
};

}  // namespace

// There is no magic number, but the first block's length is followed by its number 0 and its parent -1.
bool recognizes(std::string_view bytes) {
  return bytes.starts_with('\x0a') && bytes.substr(0, 10).contains(std::string_view("\x08\x00\x10\xff", 4));
}

Model read(const Bytes& bytes, const Path& path, const ReadOptions& options) {
  proto::Program program;
  if (bytes.view.size() > INT_MAX || !program.ParsePartialFromString(bytes.view) || !program.IsInitialized()) {
    expect_message_within_limits(bytes.view);
    fail(code::damaged_file, "the file begins like a Paddle program, but is cut off or damaged");
  }

  Model model{"pdmodel"};
  BlockReader reader(program, load_weights(model, parameters_of(program), path, options));
  Graph main = reader.read(0);
  main.weights = std::move(model.graph.weights);
  model.graph = std::move(main);
  free_grown_axes(model.graph);
  name_free_axes(model.graph.inputs);
  for (int block = 1; block < program.blocks_size(); ++block)
    if (!reader.is_read(block)) model.other_graphs.push_back(reader.read(block));

  const int64_t version = program.version().number();
  model.versions[std::string(dialect)] = version;
  if (version > 0)
    model.metadata.emplace_back(
        "producer", fmt::format("Paddle {}.{}.{}", version / 1'000'000, version / 1000 % 1000, version % 1000));
  program.clear_blocks();
  model.remainder = program.SerializeAsString();
  return model;
}

std::set<std::string> declared_in(const Graph& block) {
  proto::Block stored;
  std::set<std::string> names;
  if (stored.ParsePartialFromString(block.remainder))
    for (const proto::Variable& variable : stored.variables()) names.insert(variable.name());
  return names;
}

}  // namespace nncv::paddle
