#include "jobs/info.h"

#include "cli/common_flags.h"
#include "cli/json.h"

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

// As in "23.5M 91%", or nothing for a part that is none or is not known.
std::string share(const Dim& part, const Dim& whole) {
  if (part == 0 || !part.is_constant()) return "";
  auto scaled = static_cast<double>(part.value());
  size_t unit = 0;
  constexpr std::array units{"", "k", "M", "G", "T", "P", "E"};
  for (; scaled >= 999.5; ++unit) scaled /= 1000;
  std::string count = fmt::format("{:.3g}{}", scaled, units[unit]);
  if (whole == 0 || !whole.is_constant()) return count + "     ";
  return fmt::format("{} {:3.0f}%", count,
                     100 * static_cast<double>(part.value()) / static_cast<double>(whole.value()));
}

/// Shows where a model's parameters and multiply-adds go.
class CostTables {
 public:
  explicit CostTables(const Summary& summary) : summary_(summary), macs_(typical(summary.macs.value_or(0))) {}

  [[nodiscard]] std::string by_kind() const {
    std::string text = heading("ops:");
    for (const Cost& kind : heaviest_first(summary_.kinds))
      text += line(fmt::format("  {:5} {}", kind.nodes, kind.origin.op), kind);
    return text;
  }

  [[nodiscard]] std::string by_layer() const {
    constexpr int64_t most_layers = 10;
    std::string text;
    for (const Cost& layer : first(heaviest_first(summary_.layers), most_layers))
      text += line(fmt::format("  {} {}", layer.origin.op, layer.origin.node), layer);
    return text.empty() ? "" : heading("heaviest layers:") + text;
  }

 private:
  [[nodiscard]] Dim typical(const Dim& macs) const { return macs.substitute(summary_.typical_sizes); }

  [[nodiscard]] std::vector<Cost> heaviest_first(std::vector<Cost> costs) const {
    const auto fraction = [](const Dim& part, const Dim& whole) {
      const bool is_known = part.is_constant() && whole != 0;
      return is_known ? static_cast<double>(part.value()) / static_cast<double>(whole.value()) : 0;
    };
    for (Cost& cost : costs) cost.macs = typical(cost.macs);
    std::ranges::stable_sort(costs, std::greater{}, [&](const Cost& cost) {
      return std::max(fraction(cost.parameters, summary_.parameters), fraction(cost.macs, macs_));
    });
    return costs;
  }

  static std::string columns(std::string_view title, std::string_view parameters, std::string_view macs) {
    const std::string text = fmt::format("{:50} {:>12} {:>15}", title, parameters, macs);
    return text.substr(0, text.find_last_not_of(' ') + 1) + "\n";
  }

  [[nodiscard]] std::string heading(std::string_view title) const {
    const Texts sizes =
        mapped(summary_.typical_sizes, [](const auto& size) { return fmt::format("{}={}", size.first, size.second); });
    const std::string at = sizes.empty() ? "" : fmt::format(" at {}", fmt::join(sizes, ", "));
    return columns(title, "parameters", "  multiply-adds" + at);
  }

  [[nodiscard]] std::string line(std::string_view title, const Cost& cost) const {
    return columns(title, share(cost.parameters, summary_.parameters), share(cost.macs, macs_));
  }

  const Summary& summary_;
  Dim macs_;
};

class Info : public Command {
  [[nodiscard]] Help help() const override {
    return {"info",
            "Show a model's inputs, outputs, ops, and where its parameters and multiply-adds go",
            {
                {"See what a model takes and gives", "nncv info lenet.nnp"},
                {"Get every tensor's type and shape, for a script", "nncv info model.onnx --values --json"},
                {"See the shapes for a batch of 8", "nncv info model.onnx --dim N=8"},
            }};
  }

  Flags flags() override {
    return joined(
        {{model_argument(subject), {"--values", &with_values_, "", "List every tensor too"}, json_flag(json_)},
         model_.flags()});
  }

  Status run(const Console& console) override {
    const jobs::Info info = jobs::info(start_job(model_), subject, model_.loading);
    json_ ? print_json(console, as_json(info)) : console.print(as_text(info));
    return report_faults(console, subject, info.diagnostics);
  }

  [[nodiscard]] Json as_json(const jobs::Info& info) const {
    const Summary& summary = info.summary;
    Json json = {{"format", info.format}, {"inputs", to_json(summary.inputs)}, {"outputs", to_json(summary.outputs)}};
    json["optional_inputs"] = to_json(summary.optional_inputs);
    json["metadata"] =
        mapped(summary.metadata, [](const auto& entry) { return Json{{"key", entry.first}, {"value", entry.second}}; });
    json["values"] = with_values_ ? to_json(summary.values) : Json::array();
    json["ops"] = summary.op_counts;
    json["parameters"] = summary.parameters;
    json["macs"] = summary.macs ? to_json(*summary.macs) : Json();
    json["layers"] = mapped(summary.layers, [](const Cost& layer) {
      return Json{{"node", layer.origin.node},
                  {"op", layer.origin.op},
                  {"parameters", layer.parameters},
                  {"macs", to_json(layer.macs)}};
    });
    return json;
  }

  [[nodiscard]] std::string as_text(const jobs::Info& info) const {
    const Summary& summary = info.summary;
    std::string text = fmt::format("format: {}\n", info.format);
    for (const auto& [dialect, version] : info.versions) text += fmt::format("{} version: {}\n", dialect, version);
    for (const auto& [key, value] : summary.metadata) text += fmt::format("{}: {:.200}\n", key, value);
    text += table("inputs", summary.inputs);
    if (!summary.optional_inputs.empty()) text += table("inputs with a default", summary.optional_inputs);
    text += table("outputs", summary.outputs);
    const CostTables costs(summary);
    text += costs.by_kind() + costs.by_layer();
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
