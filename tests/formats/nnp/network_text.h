#pragma once

#include "converters/model_files.h"
#include "tests/support/support.h"

namespace nncv::test {

/// Writes a network and its executor in nnabla's text form. The results of functions are declared with no shape.
class NetworkText {
 public:
  explicit NetworkText(int64_t batch_size = 1, std::string name = "net")
      : name_(std::move(name)), network_(fmt::format("batch_size: {}\n", batch_size)) {}

  /// `more` holds further fields.
  NetworkText& variable(const std::string& name, const Ints& shape, const char* type, const std::string& more = "") {
    return to_network(
        fmt::format("variable {{ name: '{}' type: '{}' shape {{ dim: {} }} {} }}", name, type, shape, more));
  }

  NetworkText& input(const std::string& name, const Ints& shape) {
    return variable(name, shape, "Buffer").to_executor(port("data_variable", name));
  }

  NetworkText& stored(const std::string& name, const Tensor& tensor) {
    parameters_ += fmt::format("parameter {{ variable_name: '{}' shape {{ dim: {} }} data: {} need_grad: true }}\n",
                               name, tensor.extents(), tensor.reals());
    return *this;
  }

  NetworkText& parameter(const std::string& name, const Tensor& tensor) {
    return variable(name, tensor.extents(), "Parameter").stored(name, tensor);
  }

  /// `loops` holds the `repeat_id` fields of the function and of its results.
  NetworkText& call(const std::string& type, const Texts& inputs, const Texts& outputs,
                    const std::string& arguments = "", const std::string& loops = "") {
    for (const std::string& name : outputs)
      to_network(fmt::format("variable {{ name: '{}' type: 'Buffer' {} }}", name, loops));
    return to_network(fmt::format("function {{ name: '{}' type: '{}' input: {} output: {} its_param {{ {} }} {} }}",
                                  outputs[0], type, inputs, outputs, arguments, loops));
  }

  NetworkText& output(const std::string& name) { return to_executor(port("output_variable", name)); }

  NetworkText& to_network(const std::string& fields) {
    network_ += fields + "\n";
    return *this;
  }

  NetworkText& to_executor(const std::string& fields) {
    executor_ += fields + "\n";
    return *this;
  }

  [[nodiscard]] std::string network() const { return fmt::format("network {{ name: '{}' {}}}\n", name_, network_); }
  [[nodiscard]] std::string executor() const {
    return fmt::format("executor {{ name: 'run_{0}' network_name: '{0}' {1}}}\n", name_, executor_);
  }
  [[nodiscard]] std::string text() const { return network() + executor() + parameters_; }

  [[nodiscard]] Model model(const ReadOptions& options = {}) const {
    const Scratch scratch;
    return read_model(scratch.write("net.nntxt", text()), options);
  }

 private:
  static std::string port(const char* list, const std::string& name) {
    return fmt::format("{0} {{ variable_name: '{1}' data_name: '{1}_data' }}", list, name);
  }

  std::string name_, network_, executor_, parameters_;
};

}  // namespace nncv::test
