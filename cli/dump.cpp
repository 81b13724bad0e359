#include "jobs/dump.h"

#include "cli/common_flags.h"

namespace nncv::cli {
namespace {

class Dump : public Command {
  [[nodiscard]] Help help() const override {
    return {"dump",
            "Print a model as readable code, with the shape of every result",
            {
                {"Read a model as code", "nncv dump inference.pdmodel"},
                {"See what its ops turn into", "nncv dump lenet.nnp --core"},
                {"Read it as PyTorch code", "nncv dump model.onnx --style torch"},
                {"Make a page to explore it", "nncv dump model.onnx --style html > model.html"},
                {"Describe it for Graphviz to draw", "nncv dump model.onnx --style dot > model.dot"},
            }};
  }

  Flags flags() override {
    const Flags own = {
        model_argument(subject),
        choice("--style", options_.style, "How to print it; text by default",
               {"text", "paddle", "dot", "torch", "html"}),
        {"--core", &options_.shows_core, "", "Show the core ops that the file's own become, as a .nncv file has them"},
    };
    return joined({own, model_.flags()});
  }

  Status run(const Console& console) override {
    const jobs::Dump dump = jobs::dump(start_job(model_), subject, model_.loading, options_);
    // A page has escaped all that comes from the model.
    options_.style == jobs::DumpOptions::Style::html ? void(console.out << dump.code) : console.print(dump.code);
    return report_faults(console, subject, dump.diagnostics);
  }

  ModelFlags model_;
  jobs::DumpOptions options_;
};

}  // namespace

std::unique_ptr<Command> dump_command() { return std::make_unique<Dump>(); }

}  // namespace nncv::cli
