#include "runner/cuda/compiler.h"

#include "graph/base/blame.h"
#include "graph/ops/properties.h"
#include "runner/cuda/chains.h"
#include "runner/plan.h"

namespace nncv::cuda {
namespace {

bool is_taken(const Node& node) {
  const auto is_readable = [](const Value& value) {
    const int64_t count = product(value.extents());
    return element_of(value.dtype()) && value.rank() <= most_axes && count > 0 && count <= most_elements;
  };
  // Constant operands, such as an empty list of axes, may be anything: they stay on the host.
  const auto fits = [&](const Value& value) {
    const bool is_unread =
        node.op == "Concat" ? value != node.outputs[0] : value.is_weight() && value != node.inputs[0];
    return is_readable(value) || (is_unread && product(value.extents()) == 0);
  };
  const auto rule = op_rules().find(node.op);
  return rule != op_rules().end() && std::ranges::all_of(concat(node.reads(), node.outputs), fits) &&
         rule->second.accepts(node);
}

}  // namespace

const std::map<std::string_view, OpRule>& op_rules() {
  static const auto table = [] {
    std::map<std::string_view, OpRule> by_op;
    for (const auto family : {attention, convolution, elementwise, layout, lookup, matrix, recurrent, rows})
      for (const OpRule& rule : family()) by_op.emplace(rule.op, rule);
    return by_op;
  }();
  return table;
}

bool gives_floats(const Node& node) { return is_float(node.outputs[0].dtype()); }
bool has_constant_operands(const Node& node) { return std::ranges::all_of(drop(node.reads(), 1), &Value::is_weight); }

Data known_inputs(const Node& node) {
  return mapped(node.inputs, [](const Value& input) { return input && input.is_weight() ? *input.known() : Datum(); });
}

Compiler::Compiler(const Graph& segment, const std::shared_ptr<Card>& card)
    : segment_(segment),
      card_(card),
      program_(std::make_unique<Program>(card, segment)),
      uses_(segment),
      on_host_(segment.inputs.begin(), segment.inputs.end()) {
  for (const Node& node : segment.nodes) {
    // Reshaping is free on either side, so it is no reason to go up.
    const bool stays = has_trait(node, Trait::reshapes) && for_host_.contains(uses_.writer(node.inputs[0]));
    (is_taken(node) && !stays ? for_device_ : for_host_).insert(&node);
  }
}

std::unique_ptr<Program> Compiler::compile(const Graph& segment, const std::shared_ptr<Card>& card,
                                           const Backend& host) {
  Compiler compiler(segment, card);
  const Workload workload = compiler.workload();
  while (!compiler.for_host_.empty() || !compiler.for_device_.empty()) {
    const Graph part = compiler.take_host_part();
    compiler.fetch(part.inputs, &Program::add_download);
    compiler.program_->add_stage(part, part.nodes.empty() ? Executable() : host.compile(part));
    compiler.take_device_part();
  }
  compiler.fetch(segment.outputs, &Program::add_result);
  compiler.program_->finish(workload);
  return std::move(compiler.program_);
}

Workload Compiler::workload() const {
  Workload workload;
  for (const Node& node : segment_.nodes)
    (for_device_.contains(&node) ? workload.on_device : workload.on_host[node.origin.op]) += work_of(node);
  return workload;
}

bool Compiler::is_ready(const Value& value) const {
  return value.is_weight() || views_.contains(value) || on_host_.contains(value);
}

bool Compiler::can_start(const Node& node) const {
  return std::ranges::all_of(node.reads(), [&](const Value& value) { return is_ready(value); });
}

Graph Compiler::take_host_part() {
  std::vector<Node> nodes;
  for (const Node& node : segment_.nodes) {
    if (!for_host_.contains(&node) || !can_start(node)) continue;
    for_host_.erase(&node);
    on_host_.insert(node.outputs.begin(), node.outputs.end());
    nodes.push_back(node);
  }
  return cut_out(std::move(nodes), uses_);
}

void Compiler::take_device_part() {
  for (const Node& node : segment_.nodes) {
    if (!for_device_.contains(&node) || !can_start(node)) continue;
    for_device_.erase(&node);
    origin_ = node.origin;
    has_added_step_ = false;
    on_behalf_of(node.origin, [&] { op_rules().at(node.op).compile(*this, node); });
    if (!has_added_step_) add_step("view", {}, {});
  }
}

// All copies come first, so that none overwrites a value that has yet to be fetched.
void Compiler::fetch(const Values& values, void (Program::*add)(const Value&, const View&)) {
  std::vector<std::pair<Value, View>> wanted;
  for (const Value& value : values) {
    if (value.is_weight() || !on_host_.insert(value).second) continue;
    origin_ = uses_.writer(value)->origin;
    wanted.emplace_back(value, packed(value, row_major(value.rank()), value.dtype()));
  }
  for (const auto& [value, view] : wanted) (*program_.*add)(value, view);
}

View Compiler::view(const Value& value) {
  if (value.is_weight()) return packed(value, row_major(value.rank()), value.dtype());
  if (!views_.contains(value)) {
    bind(value, program_->allocate(value.dtype(), value.extents(), row_major(value.rank())));
    program_->add_upload(value, views_.at(value).front());
  }
  return views_.at(value).front();
}

View Compiler::packed(const Value& value, const Ints& order, DType dtype) {
  if (!value.is_weight()) view(value);
  const Layout wanted = Layout::dense(value.extents(), order);
  Views& copies = views_[value];
  for (const View& copy : copies)
    if (copy.dtype == dtype && copy.is_dense(order) && copy.start * size_of(dtype) % library_alignment == 0)
      return copy.with(wanted.extents, wanted.strides);

  if (!value.is_weight()) return copies.emplace_back(copied(*this, copies.front(), order, dtype));
  return copies.emplace_back(program_->hold({*value.known(), order, dtype}));
}

Precision Compiler::precision_of(const Value& result) const {
  const Node* reader = uses_.only_reader(result);
  return reader != nullptr && reader->op == "Cast" && is_integer(reader->outputs[0].dtype()) ? Precision::fp32
                                                                                             : card_->precision;
}

DType Compiler::library_type(const Value& result) const {
  return precision_of(result) == Precision::fp16 ? DType::float16 : result.dtype();
}

Tuner::Choice Compiler::routine_among(const std::vector<Tuner::Option>& options) {
  Tuner::Outcome outcome = card_->tuner.choose(options);
  if (!outcome) fail(code::device_failure, "{}", outcome.error());
  return *std::move(outcome);
}

View Compiler::allocate(const Value& result, const Ints& order, const View& source) {
  const bool stays_narrow = is_float(result.dtype()) && source.dtype == DType::float16;
  return program_->allocate(stays_narrow ? library_type(result) : result.dtype(), result.extents(), order);
}

void Compiler::launch(std::string_view kernel, const Views& views, std::function<Launch()> make) {
  add_step(kernel, views, [&device = *card_->device, make = std::move(make)] { device.launch(make()); });
}

void Compiler::add_step(std::string_view engine, const Views& views, std::function<void()> work) {
  has_added_step_ = true;
  program_->add_step(origin_, engine, views, std::move(work));
}

const Node* Compiler::first_reader(const Value& value) const {
  const auto readers = uses_.readers(value);
  return !readers.empty() && for_device_.contains(readers.front()) ? readers.front() : nullptr;
}

void Compiler::absorb(const Node& node) {
  for_device_.erase(&node);
  program_->add_step(node.origin, "fused", {}, {});
}

}  // namespace nncv::cuda
