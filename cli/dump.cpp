#include "cli/common_flags.h"
#include "converters/lower.h"
#include "converters/paddle/raise/raise.h"
#include "formats/paddle/code.h"
#include "formats/text/listing.h"

namespace nncv::cli {
namespace {

class Dump : public Command {
  [[nodiscard]] Help help() const override {
    return {"dump",
            "Print a model as readable code, with the shape of every result",
            {"nncv dump inference.pdmodel", "nncv dump lenet.nnp --core"}};
  }

  Flags flags() override {
    const Flags own = {
        model_argument(subject),
        {"--style", &style_, "", "How to print it; text by default", {"text", "paddle", "dot"}},
        {"--core", &core_, "", "Show the core ops that the file's own become"},
    };
    return joined({own, model_.flags()});
  }

  Status run(const Console& console) override {
    if (style_ == "dot") fail(code::unsupported, "the style {} is not supported", style_);
    const Model model = model_.load(subject);
    if (style_ == "paddle") {
      const bool is_as_read = model.format == "pdmodel" && !core_;
      console.print(paddle::program_to_code(is_as_read ? model : paddle::raise(lower_whole(model), model, {})));
      return Status::fine;
    }
    const Translation lowered = lower(model);
    console.print(listing(core_ ? lowered.graph : model.graph,
                          [&](const Value& value) { return inferred_type(lowered, value); }));
    return report_faults(console, subject, lowered.diagnostics);
  }

  ModelFlags model_;
  std::string style_ = "text";
  bool core_ = false;
};

}  // namespace

std::unique_ptr<Command> dump_command() { return std::make_unique<Dump>(); }

}  // namespace nncv::cli
