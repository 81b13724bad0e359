#include "validators/check.h"

#include "cli/common_flags.h"
#include "cli/json.h"

namespace nncv::cli {
namespace {

Json to_json(const Diagnostic& diagnostic) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"severity", name_of(diagnostic.severity)},
          {"code", diagnostic.code.name},
          {"node", or_null(diagnostic.origin.node)},
          {"op", or_null(diagnostic.origin.op)},
          {"message", diagnostic.message}};
}

class Check : public Command {
  [[nodiscard]] Help help() const override {
    return {"check",
            "Find every fault in models' structure, types and shapes",
            {"nncv check model.onnx", "nncv check --strict --json models/*.nnp"}};
  }

  Flags flags() override {
    const Flags own = {
        {"MODEL", &paths_, "", "Files, directories or Paddle prefixes"},
        {"--strict", &options_.strict, "", "Fail on warnings too"},
        {"--require-dynamic-batch", &options_.require_dynamic_batch, "",
         "Fail if a node pins the batch or mixes samples"},
        json_flag(json_),
    };
    return joined({own, model_.flags()});
  }

  Status run(const Console& console) override {
    Diagnostics all;
    Json models = Json::array();
    for (const std::string& path : paths_) {
      Diagnostics found;
      const Diagnostics unreadable = errors_of([&] { found = check(model_.load(path), options_); });
      found = concat(found, unreadable);
      all = concat(all, found);
      models.push_back({{"path", path}, {"diagnostics", mapped(found, to_json)}});
      if (json_) continue;
      console.print(path, found);
      if (status_of(found) == Status::fine) console.print(path + ": ok\n");
    }
    if (json_) print_json(console, {{"ok", status_of(all) == Status::fine}, {"models", models}});
    return status_of(all);
  }

  Texts paths_;
  ModelFlags model_;
  CheckOptions options_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<Check>(); }

}  // namespace nncv::cli
