#include "cli/common_flags.h"
#include "cli/json.h"
#include "converters/lower.h"
#include "validators/summary.h"

namespace nncv::cli {
namespace {

Json to_json(const Dim& dim) {
  if (dim.is_constant()) return dim.value();
  return dim.depends_on_data() ? Json() : Json(dim.text());
}

Json to_json(const std::vector<NamedType>& tensors) {
  return mapped(tensors, [](const NamedType& tensor) {
    const Json shape =
        tensor.type.shape ? Json(mapped(*tensor.type.shape, [](const Dim& dim) { return to_json(dim); })) : Json();
    return Json{{"name", tensor.name}, {"dtype", tensor.type.dtype_text()}, {"shape", shape}};
  });
}

std::string table(std::string_view title, const std::vector<NamedType>& tensors) {
  size_t width = 0;
  for (const NamedType& tensor : tensors) width = std::max(width, tensor.name.size());
  std::string text = fmt::format("{}:\n", title);
  for (const NamedType& tensor : tensors) text += fmt::format("  {:{}}  {}\n", tensor.name, width, tensor.type);
  return text;
}

std::string in_units(int64_t bytes) {
  if (bytes < 1'000'000) return fmt::format("{:.1f} kB", static_cast<double>(bytes) / 1e3);
  return fmt::format("{:.1f} MB", static_cast<double>(bytes) / 1e6);
}

class Info : public Command {
  [[nodiscard]] Help help() const override {
    return {"info",
            "Show a model's inputs, outputs, ops, parameters and multiply-adds",
            {"nncv info lenet.nnp", "nncv info model.onnx --values --json"}};
  }

  Flags flags() override {
    return joined(
        {{model_argument(subject), {"--values", &with_values_, "", "List every tensor too"}, json_flag(json_)},
         model_.flags()});
  }

  Status run(const Console& console) override {
    const Model model = model_.load(subject);
    const Translation lowered = lower(model);
    const Summary summary = summarize(model, lowered);
    json_ ? print_json(console, as_json(model, summary)) : console.print(as_text(model, summary));
    return report_faults(console, subject, lowered.diagnostics);
  }

  [[nodiscard]] Json as_json(const Model& model, const Summary& summary) const {
    Json json = {{"format", model.format}, {"inputs", to_json(summary.inputs)}, {"outputs", to_json(summary.outputs)}};
    json["values"] = with_values_ ? to_json(summary.values) : Json::array();
    json["ops"] = summary.op_counts;
    json["parameters"] = summary.parameters;
    json["macs"] = summary.macs ? to_json(*summary.macs) : Json();
    return json;
  }

  [[nodiscard]] std::string as_text(const Model& model, const Summary& summary) const {
    std::string text = fmt::format("format: {}\n", model.format);
    for (const auto& [dialect, version] : model.versions) text += fmt::format("{} version: {}\n", dialect, version);
    for (const auto& [key, value] : model.metadata) text += fmt::format("{}: {:.200}\n", key, value);
    text += table("inputs", summary.inputs) + table("outputs", summary.outputs) + "ops:\n";
    for (const auto& [op, count] : summary.op_counts) text += fmt::format("  {:5} {}\n", count, op);
    text += fmt::format("parameters: {} ({})\n", summary.parameters, in_units(summary.parameter_bytes));
    if (summary.macs) text += fmt::format("multiply-adds: {}\n", *summary.macs);
    return with_values_ ? text + table("values", summary.values) : text;
  }

  ModelFlags model_;
  bool with_values_ = false, json_ = false;
};

}  // namespace

std::unique_ptr<Command> info_command() { return std::make_unique<Info>(); }

}  // namespace nncv::cli
