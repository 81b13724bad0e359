#include "cli/common_flags.h"
#include "cli/json.h"
#include "converters/c/raise.h"
#include "converters/convert.h"
#include "converters/dialect.h"
#include "runner/cpu/cpu.h"
#include "runner/cuda/cuda.h"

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
            "List the ops that are read, written and run",
            {
                {"List them all", "nncv ops"},
                {"List nnabla's functions, for a script", "nncv ops nnp --json"},
            }};
  }

  Flags flags() override {
    const Texts formats =
        concat(mapped(sources(), [](const Source& source) { return std::string(source.format); }), {"c", "core"});
    return {{"FORMAT", &format_, "", "List only those of this format", formats, true}, json_flag(json_)};
  }

  Status run(const Console& console) override {
    Json all = Json::object();
    for (const Source& source : sources()) {
      if (!format_.empty() && format_ != source.format) continue;
      const bool is_written = std::ranges::contains(targets(), source.format, &Target::format);
      all[source.format] = {{"read", source.dialect.ops()}, {"written", is_written}};
    }
    if (format_.empty() || format_ == "c") all["c"] = {{"kernels", c::written_ops()}, {"written", true}};
    if (format_.empty() || format_ == "core")
      all["core"] = {
          {"run", core_op_names()}, {"cpu_kernels", cpu::accelerated_ops()}, {"gpu_kernels", cuda::accelerated_ops()}};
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
