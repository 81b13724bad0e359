#pragma once

#include "formats/files.h"
#include "graph/model.h"

namespace nncv {

struct ConvertOptions {
  /// A target's name. If there is none, the output's extension decides.
  std::string format = {};
  /// "dynamic", a number, or empty to leave the batch alone.
  std::string batch = {};
  /// 0 for the default.
  int opset = 0;
  bool simplify = false;
  /// Whether the inputs that have a default value become plain weights.
  bool freezes_defaults = false;
  /// As `WriteOptions::params_format`.
  std::string params_format = {};
};

/// A format that can be written.
struct Target {
  std::string_view format;
  std::vector<std::string_view> extensions;
  /// Turns a core graph into a model in the format's own dialect, or refuses with every blocker.
  Model (*raise)(const Graph& core, const Model& source, const ConvertOptions& options);
  /// What the format's own checker finds wrong with a written file, if it has one.
  std::optional<std::string> (*check_file)(const Path& path) = nullptr;
  /// Whether an input can have a default value.
  bool holds_defaults = false;
  /// Whether inputs and outputs of every type become float32.
  bool is_untyped = false;
};

std::span<const Target> targets();
/// The extension that a target's name stands for, or else the output's own.
std::string target_extension(const std::string& format, const Path& output);
const Target& find_target(const std::string& format, const Path& output);

}  // namespace nncv
