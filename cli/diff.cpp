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

// JSON has no infinity, so the ratio of signal to no noise is null too.
Json figure_json(std::optional<double> figure) { return figure && std::isfinite(*figure) ? Json(*figure) : Json(); }

Json output_json(const TensorReport& report) {
  const Closeness& closeness = report.closeness;
  return {{"name", report.name},
          {"largest_difference", figure_json(closeness.largest_difference())},
          {"cosine", figure_json(closeness.cosine())},
          {"snr_db", figure_json(closeness.snr_db())},
          {"top1_agreement", figure_json(closeness.top1_agreement())}};
}

Json layer_json(const TensorReport& report) {
  Json json = output_json(report);
  json.update({{"op", report.origin.op},
               {"node", report.origin.node},
               {"partner", report.partner ? Json(*report.partner) : Json()}});
  return json;
}

Json json_of(const Diff& diff) {
  Json json = {{"same", diff.differs() || diff.is_decided ? Json(!diff.differs()) : Json()}};
  for (const auto& [name, member] : aspects) {
    const Aspect& aspect = diff.*member;
    json[name] = {{"verdict", verdict_on(aspect).key},
                  {"reason", aspect.skipped ? Json(*aspect.skipped) : Json()},
                  {"differences", mapped(aspect.differences, difference_json)}};
  }
  json["first_node"] = diff.first_node ? difference_json(*diff.first_node) : Json();
  json["largest_difference"] = diff.values.skipped ? Json() : Json(diff.largest_error());
  json["basis"] = diff.values.skipped ? Json() : Json(diff.basis);
  json["not_reached"] = mapped(diff.gaps, difference_json);
  json["outputs"] = mapped(diff.outputs, output_json);
  json["layers"] = mapped(diff.layers, layer_json);
  return json;
}

void print_difference(const Console& console, std::string_view lead, const Difference& difference) {
  console.print(lead);
  console.print(one_line(fmt::format("{} \"{}\": ", difference.origin.op, difference.origin.node)), Tint::bold);
  console.print(one_line(difference.message) + "\n");
}

void print_some(const Console& console, std::string_view lead, const Differences& differences, int64_t most_shown) {
  for (const Difference& difference : first(differences, most_shown)) print_difference(console, lead, difference);
  if (const int64_t more = std::ssize(differences) - most_shown; more > 0)
    console.print(fmt::format("  and {} more, which --json lists\n", more));
}

void print_closeness(const Console& console, std::string_view title, const std::vector<TensorReport>& reports) {
  const auto label = [](const TensorReport& report) {
    return one_line(report.origin.op.empty() ? report.name : report.origin.op + " " + report.name);
  };
  const auto shown = [](std::optional<double> figure, std::string_view form, double factor = 1) {
    return figure ? fmt::format(fmt::runtime(form), *figure * factor) : "-";
  };
  size_t width = title.size();
  for (const TensorReport& report : reports) width = std::max(width, label(report).size() + 2);
  constexpr std::string_view row = "{:{}}  {:>10}  {:>9}  {:>7}  {:>6}{}\n";
  console.print(fmt::format(row, title, width, "difference", "cosine", "SNR dB", "top-1", ""), Tint::faint);
  for (const TensorReport& report : reports) {
    const Closeness& figures = report.closeness;
    const bool is_renamed = report.partner && !report.partner->empty() && report.partner != report.name;
    console.print(fmt::format(row, "  " + label(report), width, shown(figures.largest_difference(), "{:.3g}"),
                              shown(figures.cosine(), "{:.6f}"), shown(figures.snr_db(), "{:.1f}"),
                              shown(figures.top1_agreement(), "{:.1f}%", 100),
                              is_renamed ? one_line(fmt::format("  against \"{}\"", *report.partner)) : ""));
  }
}

void print_aspect(const Console& console, std::string_view name, Aspect aspect, std::string_view remark) {
  const Verdict verdict = verdict_on(aspect);
  console.print(fmt::format("{}: ", name));
  console.print(verdict.words, verdict.tint);
  console.print(fmt::format("{}\n", aspect.skipped ? ", because " + one_line(*aspect.skipped) : remark));
  std::ranges::stable_partition(aspect.differences, &Difference::counts);
  print_some(console, "  ", aspect.differences, 10);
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
        {"B", &request_.b.model, "", "A model in any format, or a .npz or .safetensors dump of the tensors of a run"},
        {"--ignore", &request_.comparing.ignored, "", "Do not compare this aspect", names},
        {"--witness", &request_.witness, "FILE", "Save inputs on which the values differ, as .npz"},
        {"--layers", &request_.comparing.with_layers, "", "Show how close the two are after each layer"},
        {"--html", &request_.page, "FILE", "Also write A as a page, coloured by each layer's error"},
        {"--params-a", &request_.a.params, "FILE", "The weights of A alone"},
        {"--params-b", &request_.b.params, "FILE", "The weights of B alone"},
        json_flag(json_),
    };
    return joined({own, input_flags(request_.comparing.inputs), tolerance_flags(request_.comparing.tolerance),
                   device_flags(request_.comparing.device, model_.context), model_.flags()});
  }

  Status run(const Console& console) override try {
    request_.loading = model_.loading;
    listen_to_device(request_.comparing.device, console, subject);
    const Diff result = jobs::diff(start_job(model_), request_);
    if (json_)
      print_json(console, json_of(result));
    else
      print(console, result);
    if (result.differs()) return Status::different;
    return result.is_decided ? Status::fine : Status::unsupported;
  } catch (const jobs::LoadError& error) {
    subject = error.model;
    throw;
  }

  static void print(const Console& console, const Diff& result) {
    const std::string distance =
        result.largest_error() > 0 ? fmt::format(", with a largest difference of {:.3g}", result.largest_error()) : "";
    const std::string remark = fmt::format("{}, {}", distance, one_line(result.basis));
    for (const auto& [name, member] : aspects)
      print_aspect(console, name, result.*member, member == &Diff::values ? remark : "");
    if (result.first_node) print_difference(console, "  first at ", *result.first_node);
    print_some(console, "  not reached: ", result.gaps, 3);
    if (result.largest_error() > 0) print_closeness(console, "outputs:", result.outputs);
    if (!result.layers.empty()) print_closeness(console, "layers:", result.layers);
    const std::string_view otherwise =
        result.is_decided ? "the models match" : "nothing shows whether the models match; try real inputs with -i";
    console.print(result.differs() ? "the models differ" : otherwise, Tint::bold);
    console.print("\n");
  }

  ModelFlags model_;
  jobs::DiffRequest request_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace nncv::cli
