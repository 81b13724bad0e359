// Neural Network Console's Repeat and Recurrent loops, which nnabla too unrolls as it loads them.
#include "formats/nnp/network.h"
#include "graph/base/limits.h"
#include "graph/base/tables.h"

namespace nncv::nnp {
namespace {

/// The step that each enclosing loop is at.
using Steps = std::map<std::string, int64_t>;

Steps with_step(Steps steps, const std::string& loop, int64_t step) {
  steps[loop] = step;
  return steps;
}

/// `suffix` spells a loop and its step, where the name has no braces to hold the step.
std::string name_at(std::string name, const Texts& loops, const Steps& steps, std::string_view suffix = "_{}[{}]") {
  for (const std::string& loop : loops) {
    if (!steps.contains(loop)) fail(code::undefined_value, "\"{}\" is used outside its loop \"{}\"", name, loop);
    const std::string braces = "{" + loop + "}";
    if (!name.contains(braces)) name += fmt::format(fmt::runtime(suffix), loop, steps.at(loop));
    for (size_t at = name.find(braces); at != std::string::npos; at = name.find(braces, at + 1))
      name.replace(at, braces.size(), fmt::format("[{}]", steps.at(loop)));
  }
  return name;
}

class Unroller {
 public:
  explicit Unroller(const Network& network) : network_(network), result_{network.name, network.batch_size} {}

  Network run() {
    for (const Variable& variable : network_.variables) {
      loops_of_[variable.name] = variable.loops;
      for (const Steps& steps : all_steps(variable.loops)) add(variable, steps);
    }
    for (const NetworkFunction& function : network_.functions) {
      try {
        for (const Steps& steps : all_steps(function.loops)) add(function, steps);
      } catch (Error& error) {
        error.blame({function.type, function.name});
        throw;
      }
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] int64_t times(const std::string& loop) const {
    const auto found = network_.loops.find(loop);
    if (found == network_.loops.end()) fail(code::undefined_value, "no repeat_info declares the loop \"{}\"", loop);
    if (found->second < 1) fail(code::bad_value, "the loop \"{}\" has {} steps", loop, found->second);
    return found->second;
  }

  // The caller may allow fewer, as the fuzzer does.
  void count_copies(int64_t count) {
    if (count > limits::unrolled_nodes - copies_ || !limits::Allowance::spend(limits::Work::unrolling, count))
      fail(code::too_large, "the loops unroll to more than {} variables and functions", limits::unrolled_nodes);
    copies_ += count;
  }

  std::vector<Steps> all_steps(const Texts& loops) {
    std::vector<Steps> all(1);
    for (const std::string& loop : loops) {
      for (const Steps& outer : std::exchange(all, {})) {
        count_copies(times(loop));
        for (int64_t step = 0; step < times(loop); ++step) all.push_back(with_step(outer, loop, step));
      }
    }
    return all;
  }

  std::string variable_at(const std::string& name, const Steps& steps) { return name_at(name, loops_of_[name], steps); }

  Texts at_every_step(const std::string& name, const Steps& steps, const std::string& loop) {
    count_copies(times(loop));
    return mapped(iota(0, times(loop)), [&](int64_t step) { return variable_at(name, with_step(steps, loop, step)); });
  }

  void add(const Variable& variable, const Steps& steps) {
    result_.variables.emplace_back(variable_at(variable.name, steps), variable.is_parameter, variable.shape,
                                   variable.initializer, Texts{}, variable.name,
                                   name_at(variable.name, variable.loops, steps, "_{}_{}"));
  }

  void add(const NetworkFunction& function, const Steps& steps) {
    static const std::map<std::string, size_t> loop_input_counts = {
        {"RepeatStart", 2}, {"Delay", 2}, {"RepeatEnd", 1}, {"RecurrentInput", 1}, {"RecurrentOutput", 1}};
    const auto at_this_step = [&](const std::string& name) { return variable_at(name, steps); };
    NetworkFunction copy{name_at(function.name, function.loops, steps),
                         function.type,
                         {},
                         mapped(function.outputs, at_this_step),
                         function.arguments};
    if (const auto count = loop_input_counts.find(function.type); count != loop_input_counts.end()) {
      if (function.inputs.size() != count->second || function.outputs.size() != 1)
        fail(code::wrong_arity, "it takes {} inputs and gives one output", count->second);
      return add_loop_control(function, std::move(copy), steps);
    }
    copy.inputs = mapped(function.inputs, at_this_step);
    result_.functions.push_back(std::move(copy));
  }

  void add_loop_control(const NetworkFunction& function, NetworkFunction copy, const Steps& steps) {
    const AttributeReader arguments(function.arguments);
    const std::string loop = arguments.text("repeat_id", function.loops.empty() ? "" : function.loops.back());
    const Attributes axis = {{"axis", arguments.integer("axis", 0)}};
    const auto become = [&](std::string type, Texts inputs, Attributes its_arguments = {}) {
      result_.functions.emplace_back(copy.name, std::move(type), std::move(inputs), copy.outputs,
                                     std::move(its_arguments));
    };
    const std::string& input = function.inputs[0];
    if (function.type == "RecurrentOutput") return become("Stack", at_every_step(input, steps, loop), axis);
    if (function.type == "RepeatEnd")
      return become("Identity", {variable_at(input, with_step(steps, loop, times(loop) - 1))});

    if (!steps.contains(loop)) fail(code::bad_attribute, "it stands outside its loop \"{}\"", loop);
    const int64_t step = steps.at(loop);
    if (function.type == "RecurrentInput") {
      if (step > 0) return;
      copy.outputs = at_every_step(function.outputs[0], steps, loop);
      return become("Split", {variable_at(input, steps)}, axis);
    }
    const size_t feedback = function.type == "Delay" ? 0 : 1;
    become("Identity", {step == 0 ? variable_at(function.inputs[1 - feedback], steps)
                                  : variable_at(function.inputs[feedback], with_step(steps, loop, step - 1))});
  }

  const Network& network_;
  Network result_;
  HashMap<std::string, Texts> loops_of_;
  int64_t copies_ = 0;
};

}  // namespace

Network unrolled(const Network& network) { return Unroller(network).run(); }

}  // namespace nncv::nnp
