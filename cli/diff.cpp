
#include "jobs/diff.h"

#include "cli/common_flags.h"
#include "cli/json.h"

namespace nncv::cli {
namespace {

constexpr auto aspects = std::to_array<std::pair<const char*, Aspect Diff::*>>({
    {"interface", &Diff::interface},
    {"structure", &Diff::structure},
    {"weights", &Diff::weights},
    {"values", &Diff::values},
});

struct Verdict {
  std::string_view key, words;
  Tint tint;
};

Verdict verdict_on(const Aspect& aspect) {
  if (aspect.skipped) return {"skipped", "not compared", Tint::yellow};
  if (aspect.differs()) return {"different", "different", Tint::red};
  if (aspect.differences.empty()) return {"same", "same", Tint::green};
  return {"respelled", "written differently", Tint::cyan};
}

Json difference_json(const Difference& difference) {
  return {{"op", difference.origin.op},
          {"name", difference.origin.node},
          {"message", difference.message},
          {"counts", difference.counts}};
}

Json json_of(const Diff& diff) {
  Json json = {{"same", !diff.differs()}};
  for (const auto& [name, member] : aspects) {
    const Aspect& aspect = diff.*member;
    json[name] = {{"verdict", verdict_on(aspect).key},
                  {"reason", aspect.skipped ? Json(*aspect.skipped) : Json()},
                  {"differences", mapped(aspect.differences, difference_json)}};
  }
  json["first_node"] = diff.first_node ? difference_json(*diff.first_node) : Json();
  json["largest_difference"] = diff.values.skipped ? Json() : Json(diff.largest_error);
  return json;
}

void print_difference(const Console& console, std::string_view lead, const Difference& difference) {
  console.print(lead);
  console.print(one_line(fmt::format("{} \"{}\": ", difference.origin.op, difference.origin.node)), Tint::bold);
  console.print(one_line(difference.message) + "\n");
}

void print_aspect(const Console& console, std::string_view name, Aspect aspect, std::string_view remark) {
  constexpr int64_t most_shown = 10;
  const Verdict verdict = verdict_on(aspect);
  console.print(fmt::format("{}: ", name));
  console.print(verdict.words, verdict.tint);
  console.print(fmt::format("{}\n", aspect.skipped ? ", because " + one_line(*aspect.skipped) : remark));
  std::ranges::stable_partition(aspect.differences, &Difference::counts);
  for (const Difference& difference : first(aspect.differences, most_shown))
    print_difference(console, "  ", difference);
  if (const int64_t more = std::ssize(aspect.differences) - most_shown; more > 0)
    console.print(fmt::format("  and {} more, which --json lists\n", more));
}

class DiffCommand : public Command {
  [[nodiscard]] Help help() const override {
    return {"diff",
            "Compare two models' interfaces, structure, weights and values",
            {
                {"See what changed", "nncv diff old.onnx new.onnx"},
                {"Compare across formats, on a real input", "nncv diff lenet.nnp model.onnx -i digit.npy"},
                {"Ask only whether they behave alike",
                 "nncv diff model.onnx simplified.onnx --ignore structure --ignore weights"},
            }};
  }

  Flags flags() override {
    const Texts names = mapped(aspects, [](const auto& aspect) { return std::string(aspect.first); });
    const Flags own = {
        {"A", &request_.a.model, "", "A model, or a file of NNP parameters"},
        {"B", &request_.b.model, "", "The one to compare it with, in any format"},
        {"--ignore", &request_.comparing.ignored, "", "Do not compare this aspect", names},
        {"--params-a", &request_.a.params, "FILE", "The weights of A alone"},
        {"--params-b", &request_.b.params, "FILE", "The weights of B alone"},
        json_flag(json_),
    };
    return joined({own, input_flags(request_.comparing.inputs), tolerance_flags(request_.comparing.tolerance),
                   device_flags(request_.device, model_.context), model_.flags()});
  }

  Status run(const Console& console) override try {
    request_.loading = model_.loading;
    const Diff result = jobs::diff(start_job(model_), request_);
    if (json_)
      print_json(console, json_of(result));
    else
      print(console, result);
    return result.differs() ? Status::different : Status::fine;
  } catch (const jobs::LoadError& error) {
    subject = error.model;
    throw;
  }

  static void print(const Console& console, const Diff& result) {
    const std::string distance =
        result.largest_error > 0 ? fmt::format(", with a largest difference of {:.3g}", result.largest_error) : "";
    for (const auto& [name, member] : aspects)
      print_aspect(console, name, result.*member, member == &Diff::values ? distance : "");
    if (result.first_node) print_difference(console, "  first at ", *result.first_node);
    console.print(result.differs() ? "the models differ" : "the models match", Tint::bold);
    console.print("\n");
  }

  ModelFlags model_;
  jobs::DiffRequest request_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace nncv::cli
