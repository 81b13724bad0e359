#include "runner/cpu/compiler.h"

#include "runner/cpu/loops.h"
#include "runner/reference/reference.h"

namespace nncv::cpu {
namespace {

bool suits(const Kernel& kernel, const Node& node) {
  const auto is_empty = [](const Value& value) { return product(value.extents()) == 0; };
  if (std::ranges::any_of(concat(node.reads(), node.outputs), is_empty)) return false;
  return kernel.takes_any_type ||
         (node.inputs[0].dtype() == DType::float32 && node.outputs[0].dtype() == DType::float32);
}

Tensor tensor_at(const View& view) {
  return Tensor::view(view.dtype, view.extents,
                      {view.data<char>(), static_cast<size_t>(view.count() * size_of(view.dtype))}, nullptr);
}

}  // namespace

const std::map<std::string_view, Kernel>& kernels() {
  static const auto table = [] {
    std::map<std::string_view, Kernel> by_op;
    for (const auto family : {convolution, elementwise, layout, matrix, normalization, pooling, reduction, resampling})
      for (const Kernel& kernel : family()) by_op.emplace(kernel.op, kernel);
    return by_op;
  }();
  return table;
}

std::unique_ptr<Program> Compiler::compile(const Graph& segment, Care care) {
  Compiler compiler(segment, care);
  const std::vector<View> inputs = mapped(segment.inputs, [&](const Value& input) { return compiler.output(input); });
  for (const Node& node : segment.nodes) {
    if (!compiler.absorbed_.contains(&node)) compiler.add(node);
    for (const Value& read : node.reads())
      if (compiler.views_.contains(read)) --compiler.reads_ahead_[compiler.view(read).buffer];
  }
  compiler.program_->finish(inputs,
                            mapped(segment.outputs, [&](const Value& output) { return compiler.dense(output); }));
  return std::move(compiler.program_);
}

void Compiler::add(const Node& node) {
  origin_ = node.origin;
  const auto found = kernels().find(node.op);
  if (found == kernels().end() || !suits(found->second, node) || !found->second.compile(*this, node))
    add_reference(node);
}

void Compiler::add_reference(const Node& node) {
  const std::vector<View> inputs = mapped(node.reads(), [&](const Value& input) { return dense(input); });
  const std::vector<View> outputs = mapped(node.outputs, [&](const Value& result) { return output(result); });
  add_step("reference", concat(inputs, outputs), [node, inputs, outputs] {
    auto next = inputs.begin();
    const Data results = reference::evaluate(
        node, mapped(node.inputs, [&](const Value& input) { return input ? tensor_at(*next++) : Datum(); }));
    for (size_t k = 0; k < outputs.size(); ++k) std::ranges::copy(results[k].tensor().bytes(), outputs[k].data<char>());
  });
}

void Compiler::bind(const Value& value, View view) {
  reads_ahead_[view.buffer] += uses_.count(value);
  views_[value] = {std::move(view)};
}

bool Compiler::is_expiring(const Value& value, const Ints& order) const {
  if (value.is_weight()) return false;
  const std::vector<View>& copies = views_.at(value);
  const View& view = copies.front();
  return copies.size() == 1 && view.buffer->address == nullptr && !view.buffer->is_copy && view.is_dense(order) &&
         reads_ahead_.at(view.buffer) == 1;
}

View Compiler::view(const Value& value) {
  if (!views_.contains(value)) bind(value, program_->hold(*value.known()));
  return views_.at(value).front();
}

View Compiler::dense(const Value& value, const Ints& order) {
  const View first_view = view(value);
  std::vector<View>& copies = views_.at(value);
  for (const View& copy : copies)
    if (copy.count() == 0 || copy.is_dense(order))
      return {copy.buffer, copy.dtype, copy.extents, strides_in(order, copy.extents), copy.start};
  add_copy(first_view, copies.emplace_back(program_->allocate(value.dtype(), value.extents(), order)));
  copies.back().buffer->is_copy = true;
  return copies.back();
}

View Compiler::output(const Value& value, const Ints& order) {
  bind(value, program_->allocate(value.dtype(), value.extents(), order));
  return view(value);
}

void Compiler::add_step(std::string engine, const std::vector<View>& views, std::function<void()> run) {
  program_->add_step(origin_, std::move(engine), views, std::move(run));
}

void Compiler::add_copy(const View& from, const View& to) { add_step("copy", {from, to}, copying(from, to)); }

}  // namespace nncv::cpu
