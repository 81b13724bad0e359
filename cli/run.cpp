#include "cli/common_flags.h"
#include "formats/tensors/tensor_files.h"
#include "formats/text/listing.h"
#include "validators/inputs.h"

namespace nncv::cli {
namespace {

// A single row of scores is nearly always a classifier's answer, so its winner is named.
std::string describe(const Datum& datum) {
  if (!datum.is<Tensor>()) return std::string(datum.description());
  constexpr int64_t most_shown = 16;
  const Tensor& tensor = datum.tensor();
  std::string text = fmt::format("{} = {}", type_of(tensor), preview(tensor, most_shown));
  if (is_float(tensor.dtype()) && tensor.count() > 1 && std::ranges::contains(tensor.extents(), tensor.count())) {
    const Reals scores = tensor.reals();
    const auto best = std::ranges::max_element(scores);
    text += fmt::format("\n  largest: {:.6g} at index {}", *best, best - scores.begin());
  }
  return text;
}

class Run : public Command {
  [[nodiscard]] Help help() const override {
    return {"run",
            "Run a model, and print, save or compare its outputs",
            {"nncv run lenet.nnp -i digit.npy", "nncv run model.onnx -i inputs.npz -o outputs.npz",
             "nncv run model.onnx -i x=x.npy --expect y.npy"}};
  }

  Flags flags() override {
    const Flags own = {
        {"--random", &inputs_.random, "", "Make up the inputs that are not given"},
        {"-o,--out", &out_, "PATH", "Save the outputs: .npy, .npz, or output_K.pb files in a folder that ends in /"},
        {"--expect", &expected_, "PATH", "Compare the outputs with these, and exit 4 if they differ"},
    };
    return joined({{model_argument(subject)},
                   input_flags(inputs_),
                   own,
                   tolerance_flags(tolerance_),
                   device_flags(device_),
                   model_.flags()});
  }

  Status run(const Console& console) override {
    const Model model = model_.load(subject);
    const auto [graph, inputs] = prepare_run(model, inputs_);
    if (!out_.empty()) check_tensor_target(out_, graph.outputs);
    const Data expected = expected_.empty() ? Data() : read_expected(model, expected_);
    const Data outputs = Session(graph, device_).run(inputs);

    if (!out_.empty()) write_tensor_files(out_, graph.outputs, outputs);
    if (!expected_.empty()) {
      tolerance_.is_quantized = quantizes(graph);
      console.print(fmt::format("the outputs match; the largest difference is {:.3g}\n",
                                expect_same(graph.outputs, outputs, expected, tolerance_)));
    } else if (out_.empty()) {
      for (size_t k = 0; k < outputs.size(); ++k)
        console.print(fmt::format("{}: {}\n", graph.outputs[k].name(), describe(outputs[k])));
    }
    return Status::fine;
  }

  ModelFlags model_;
  InputOptions inputs_;
  RunOptions device_;
  Tolerance tolerance_;
  std::string out_, expected_;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<Run>(); }

}  // namespace nncv::cli
