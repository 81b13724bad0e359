#include "formats/paddle/deployment.h"

#include "formats/io/named_files.h"
#include "formats/paddle/preprocessing.h"
#include "formats/records/labels.h"

namespace nncv::paddle {
namespace {

// Nothing if a key on the way is missing.
std::optional<YAML::Node> entry_at(const YAML::Node& node, const Texts& keys) {
  if (!node.IsDefined() || node.IsNull()) return std::nullopt;
  if (keys.empty()) return node;
  return node.IsMap() ? entry_at(node[keys[0]], drop(keys, 1)) : std::nullopt;
}

// PaddleDetection gives a step's name as its `type`. The others make the name a key above the arguments.
PreprocessingStep step_from(const YAML::Node& entry) {
  if (entry.IsScalar()) return {entry.Scalar(), {}};
  auto fields = entry.as<PreprocessingStep::Arguments>();
  if (const auto type = fields.extract("type")) return {type.mapped().as<std::string>(), fields};
  if (fields.size() != 1) fail(code::unsupported, "the step in line {} has no name", entry.Mark().line + 1);
  const auto& [name, arguments] = *fields.begin();
  return {name, arguments.IsNull() ? PreprocessingStep::Arguments() : arguments.as<PreprocessingStep::Arguments>()};
}

PixelConvention pixels_in(const YAML::Node& root) {
  const auto steps =
      entry_at(root, {"PreProcess", "transform_ops"}).or_else([&] { return entry_at(root, {"Preprocess"}); });
  if (!steps) fail(code::unsupported, "it lists no steps under PreProcess.transform_ops or Preprocess");
  return convention_after(mapped(steps->as<std::vector<YAML::Node>>(), step_from));
}

Metadata labels_in(const YAML::Node& root) {
  const auto labels =
      entry_at(root, {"PostProcess", "Topk", "label_list"}).or_else([&] { return entry_at(root, {"label_list"}); });
  return labels ? labels_as_metadata(labels->as<Texts>()) : Metadata();
}

}  // namespace

Metadata deployment_metadata(const Path& program) {
  for (const std::string name : {"inference.yml", "infer_cfg.yml"}) {
    Metadata labels;
    const auto with_fault = [&](const char* fault) {
      return concat(as_onnx_metadata({.unknown_step = fmt::format("{}: {}", name, fault)}), labels);
    };
    try {
      const std::optional<Path> file = NamedFiles::beside(program).find(name);
      if (!file) continue;
      const YAML::Node root = YAML::Load(std::string(map_file(*file).view));
      labels = labels_in(root);
      return concat(as_onnx_metadata(pixels_in(root)), labels);
    } catch (const Error& error) {
      return with_fault(error.what());
    } catch (const YAML::Exception& error) {
      return with_fault(error.what());
    }
  }
  return {};
}

}  // namespace nncv::paddle
