#include "runner/cpu/compiler.h"

#include "graph/base/blame.h"
#include "graph/ops/op.h"
#include "passes/fuse/matcher.h"
#include "reference/reference.h"
#include "runner/cpu/fusion/pipeline.h"
#include "runner/cpu/runtime/blocks.h"

namespace nncv::cpu {
namespace {

// The shape of a scalar is an empty list.
bool has_empty_tensor(const Node& node) {
  const auto is_empty = [](const Value& value) { return product(value.extents()) == 0; };
  return std::ranges::any_of(node.outputs, is_empty) ||
         (!has_trait(node, Trait::reshapes) && std::ranges::any_of(node.reads(), is_empty));
}

bool suits(const Kernel& kernel, const Node& node) {
  return kernel.takes_any_type ||
         (node.inputs[0].dtype() == DType::float32 && node.outputs[0].dtype() == DType::float32);
}

Tensor tensor_at(const View& view) {
  return Tensor::view(view.dtype, view.extents,
                      {view.data<char>(), static_cast<size_t>(view.count() * size_of(view.dtype))}, nullptr);
}

}  // namespace

const std::map<std::string_view, Kernels>& kernels() {
  static const auto table = [] {
    std::map<std::string_view, Kernels> by_op;
    for (const auto family :
         {integer_products, narrow_weights, bytes, convolution, onednn_convolutions, elementwise, one_hot, typed,
          layout, indexing, matrix, normalization, pooling, recurrent, reduction, resampling, ranking, signal, forest})
      for (const Kernel& kernel : family()) by_op[kernel.op].push_back(kernel);
    return by_op;
  }();
  return table;
}

Compiler::Compiler(const Graph& segment, Use use, const Resources& resources)
    : program_(std::make_unique<Program>(resources)), use_(use), uses_(segment) {
  for (const Value& input : segment.inputs) bind(input, program_->add_input(input.dtype(), input.extents()));
}

std::unique_ptr<Program> Compiler::compile(const Graph& segment, Use use, const Resources& resources) {
  Compiler compiler(segment, use, resources);
  for (const Node& node : segment.nodes)
    if (!compiler.absorbed_.contains(&node)) on_behalf_of(node.origin, [&] { compiler.add(node); });
  compiler.end_pipeline();
  compiler.program_->finish(mapped(segment.outputs, [&](const Value& output) { return compiler.dense(output); }),
                            use == Use::often);
  return std::move(compiler.program_);
}

void Compiler::add(const Node& node) {
  origin_ = node.origin;
  const auto found = kernels().find(node.op);
  const auto takes_it = [&](const Kernel& kernel) { return suits(kernel, node) && kernel.compile(*this, node); };
  if (found == kernels().end() || has_empty_tensor(node) || std::ranges::none_of(found->second, takes_it))
    add_reference(node);
}

void Compiler::add_reference(const Node& node) {
  const Views inputs = mapped(node.reads(), [&](const Value& input) { return dense(input); });
  const Views outputs = mapped(node.outputs, [&](const Value& result) { return output(result); });
  add_step("reference", concat(inputs, outputs), [node, inputs, outputs] {
    auto next = inputs.begin();
    const Data results = reference::evaluate(
        node, mapped(node.inputs, [&](const Value& input) { return input ? tensor_at(*next++) : Datum(); }));
    for (size_t k = 0; k < outputs.size(); ++k) std::ranges::copy(results[k].tensor().bytes(), outputs[k].data<char>());
  });
}

const Node* Compiler::only_reader(const Value& value, std::string_view op) const {
  return Matcher(uses_).follower(value, op);
}

void Compiler::defer(const Value& value, std::function<void()> make) {
  deferred_[value] = [this, make = std::move(make), own = origin_] {
    const Origin readers = std::exchange(origin_, own);
    make();
    origin_ = readers;
  };
}

View Compiler::view(const Value& value) {
  if (!views_.contains(value) && deferred_.contains(value)) deferred_.at(value)();
  if (!views_.contains(value)) bind(value, program_->hold(*value.known()));
  return views_.at(value).front();
}

View Compiler::dense(const Value& value, const Ints& order) {
  const View first_view = view(value);
  Views& copies = views_.at(value);
  for (const View& copy : copies)
    if (copy.count() == 0 || copy.is_dense(order))
      return copy.with({copy.extents, Layout::dense(copy.extents, order).strides, copy.start});
  add_copy(first_view, copies.emplace_back(program_->allocate(value.dtype(), value.extents(), order)));
  return copies.back();
}

View Compiler::in_rows(const Value& value, const Ints& order) {
  const View as_it_lies = view(value);
  const int64_t axis = order.back();
  return as_it_lies.strides[axis] == 1 || as_it_lies.extents[axis] == 1 ? as_it_lies : dense(value, order);
}

View Compiler::output(const Value& value, const Ints& order) {
  bind(value, program_->allocate(value.dtype(), value.extents(), order));
  return view(value);
}

View Compiler::output(const Value& value, const Ints& order, const std::function<bool(const View&)>& can_write) {
  for (const Node* reader : uses_.readers(value)) {
    if (reader == nullptr || reader->op != "Concat") continue;
    const int64_t axis = AttributeReader(reader->attributes).integer("axis");
    int64_t start = 0;
    for (auto part = reader->inputs.begin(); *part != value; ++part) start += part->dim(axis).value();
    View room = room_for(*reader, order).sliced(axis, start, value.dim(axis).value());
    if (!can_write(room)) break;
    bind(value, room);
    return room;
  }
  return output(value, order);
}

View Compiler::room_for(const Node& concat, const Ints& order) {
  const Value& whole = concat.outputs[0];
  if (!rooms_.contains(&concat)) rooms_.emplace(&concat, program_->allocate(whole.dtype(), whole.extents(), order));
  return rooms_.at(&concat);
}

void Compiler::add_step(std::string engine, const Views& views, std::function<void()> run) {
  end_pipeline();
  program_->add_step(origin_, std::move(engine), views, std::move(run));
}

void Compiler::add_stage(Stage stage) {
  if (pipeline_ && only_reader(stage.input) != nullptr && pipeline_->can_take(stage))
    return pipeline_->add(std::move(stage));
  end_pipeline();
  pipeline_ = std::make_shared<Pipeline>(origin_, std::move(stage));
}

void Compiler::end_pipeline() {
  if (pipeline_) std::exchange(pipeline_, nullptr)->add_step(*program_);
}

void Compiler::add_copy(const View& from, const View& to) { add_step("copy", {from, to}, copying(from, to)); }

}  // namespace nncv::cpu
