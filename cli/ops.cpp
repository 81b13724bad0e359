#include "jobs/ops.h"

#include "cli/common_flags.h"
#include "cli/json.h"
#include "converters/format.h"

namespace nncv::cli {
namespace {

std::string wrapped(const Texts& names) {
  constexpr size_t width = 100;
  std::string text, line = " ";
  for (const std::string& name : names) {
    if (line.size() + name.size() >= width) text += std::exchange(line, " ") + "\n";
    line += " " + name;
  }
  return text + line + "\n";
}

class Ops : public Command {
  [[nodiscard]] Help help() const override {
    return {"ops",
            "List the ops that are read and run, and the formats that are written",
            {
                {"List them all", "nncv ops"},
                {"List nnabla's functions, for a script", "nncv ops nnp --json"},
            }};
  }

  Flags flags() override {
    const Texts formats =
        concat(mapped(all_formats(), [](const Format& format) { return std::string(format.name); }), {"core"});
    return {{"FORMAT", &format_, "", "List only those of this format", formats, true}, json_flag(json_)};
  }

  Status run(const Console& console) override {
    const jobs::OpLists lists = jobs::ops(format_.empty() ? std::nullopt : std::optional(format_));
    Json all = Json::object();
    for (const jobs::FormatOps& format : lists.formats) {
      if (format.read) all[format.name]["read"] = *format.read;
      if (format.kernels) all[format.name]["kernels"] = *format.kernels;
      all[format.name]["written"] = format.is_written;
    }
    if (!lists.core.empty())
      all["core"] = {{"run", lists.core}, {"cpu_kernels", lists.on_cpu}, {"gpu_kernels", lists.on_gpu}};
    json_ ? print_json(console, all) : console.print(as_text(all));
    return Status::fine;
  }

  static std::string as_text(const Json& all) {
    std::string text;
    for (const auto& [format, entry] : all.items()) {
      const auto list = [&](const char* key, std::string_view title) {
        if (entry.contains(key))
          text += fmt::format("{}: {} ops {}\n{}", format, entry[key].size(), title, wrapped(entry[key]));
      };
      list("read", entry.value("written", false) ? "are read, and the format is written"
                                                 : "are read; the format is not written");
      list("kernels", "have kernels, in which others are rewritten; the format is not read");
      list("run", "run on every device");
      list("cpu_kernels", "have fast float32 kernels on the CPU");
      list("gpu_kernels", "run on the GPU");
    }
    return text;
  }

  std::string format_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> ops_command() { return std::make_unique<Ops>(); }

}  // namespace nncv::cli
