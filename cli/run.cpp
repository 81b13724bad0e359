#include "cli/common_flags.h"
#include "cli/network.h"
#include "cli/run_display.h"

namespace nncv::cli {
namespace {

class Run : public Command {
  [[nodiscard]] Help help() const override {
    return {"run",
            "Run a model on tensors, images or records, and print, save or compare its outputs",
            {"nncv run model.onnx -i inputs.npz -o outputs.npz",
             "nncv run model.onnx -i x=x.npy -i sr=16000 --expect y.npy",
             "nncv run resnet.onnx -i cat.jpg --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225 --labels classes.txt",
             "nncv run titanic.nnp -i passengers.csv --keep id -o results.csv",
             "nncv run lenet.nnp -i scans/ --top 1 --shard 0/4 -o part-0.jsonl"}};
  }

  Flags flags() override {
    const Flags own = {
        {"--random", &request_.inputs.random, "", "Make up the inputs that are not given"},
        {"-o,--out", &request_.out, "PATH",
         "Save the outputs: .npy, .npz, .safetensors, .bin, .csv, .jsonl, - to print, or FOLDER/ for output_K.pb "
         "files"},
        {"--format",
         &request_.format,
         "",
         "Write a table; by default as the name says, or as the input is",
         {"csv", "tsv", "jsonl"}},
        {"--json", &request_.json, "", "Write JSON Lines, an object for each sample"},
        {"--expect", &request_.expected, "PATH", "Compare the outputs with these, and exit 4 if they differ"},
        {"--top", &request_.ranks.top, "K", "Give the K classes that score highest"},
        {"--labels", &request_.ranks.labels, "FILE", "The classes' names, one on each line"},
        {"--keep", &request_.selection.keep, "COLUMNS", "Copy these columns of each record to its result; '*' for all"},
        {"--shard", &request_.selection.shard, "K/N",
         "Take every Nth record, from the Kth; K counts from 0, and N is 0 too"},
        {"--batch", &request_.selection.batch, "N", "How many records to run at once; by default, by their size"},
    };
    return joined({{model_argument(subject)},
                   input_flags(request_.inputs),
                   own,
                   tolerance_flags(request_.tolerance),
                   device_flags(request_.device),
                   network_.flags(),
                   model_.flags()});
  }

  Status run(const Console& console) override {
    const Model model = model_.load(subject);
    RunReport report;
    network_.around(model, subject, console, [&] { report = run_model(model, request_, console_listener(console)); });
    print_report(console, subject, report);
    return Status::fine;
  }

  ModelFlags model_;
  RunRequest request_;
  NetworkFlags network_;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<Run>(); }

}  // namespace nncv::cli
