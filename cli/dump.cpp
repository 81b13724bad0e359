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
                {"Describe it for Graphviz to draw", "nncv dump model.onnx --style dot > model.dot"},
            }};
  }

  Flags flags() override {
    const Flags own = {
        model_argument(subject),
        choice("--style", options_.style, "How to print it; text by default", {"text", "paddle", "dot"}),
        {"--core", &options_.shows_core, "", "Show the core ops that the file's own become, as a .nncv file has them"},
    };
    return joined({own, model_.flags()});
  }

  Status run(const Console& console) override {
    const jobs::Dump dump = jobs::dump(start_job(model_), subject, model_.loading, options_);
    console.print(dump.code);
    return report_faults(console, subject, dump.diagnostics);
  }

  ModelFlags model_;
  jobs::DumpOptions options_;
};

}  // namespace

std::unique_ptr<Command> dump_command() { return std::make_unique<Dump>(); }

}  // namespace nncv::cli
