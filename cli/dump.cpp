#include "cli/common_flags.h"
#include "converters/lower.h"
#include "converters/paddle/raise/raise.h"
#include "converters/text/core.h"
#include "formats/paddle/code.h"
#include "formats/text/dot.h"
#include "graph/walk.h"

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
        {"--style", &style_, "", "How to print it; text by default", {"text", "paddle", "dot"}},
        {"--core", &core_, "", "Show the core ops that the file's own become, as a .nncv file has them"},
    };
    return joined({own, model_.flags()});
  }

  Status run(const Console& console) override {
    const Model model = model_.load_only(subject);
    if (style_ == "paddle") {
      const bool is_as_read = model.format == "pdmodel" && !core_;
      console.print(paddle::program_to_code(is_as_read ? model : paddle::raise(lower_whole(model), model, {})));
      return Status::fine;
    }
    const Translation lowered = lower(model);
    const Model shown = core_ ? as_core(model, lowered) : model;
    const TypeOf type_of = [&](const Value& value) { return inferred_type(lowered, value); };
    const auto is_constant = [&](const Value& value) {
      const auto found = lowered.values.find(value);
      const Value& made = found == lowered.values.end() ? value : found->second;
      return made.known() != nullptr || std::ranges::contains(shown.unfilled, value);
    };
    console.print(style_ == "dot" ? drawing(shown.graph, type_of, is_constant) : listing(shown, type_of));
    return report_faults(console, subject, lowered.diagnostics);
  }

  // A faulty model is shown as far as it goes. It has no outputs to say which of its nodes are needed.
  static Model as_core(const Model& model, const Translation& lowered) {
    Graph core = lowered.graph;
    if (!core.outputs.empty()) prune(core, has_effect);
    Model shown = text::raise(core, model, {});
    shown.optional_inputs = model.optional_inputs;
    return shown;
  }

  ModelFlags model_;
  std::string style_ = "text";
  bool core_ = false;
};

}  // namespace

std::unique_ptr<Command> dump_command() { return std::make_unique<Dump>(); }

}  // namespace nncv::cli
