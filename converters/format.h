// All that shared code knows of a format: how it is found, read, lowered, raised, written, and run once written.
#pragma once

#include <expected>

#include "converters/dialect.h"
#include "converters/raise_options.h"
#include "formats/options.h"
#include "graph/tensors/datum.h"
#include "passes/quantize/scheme.h"

namespace nncv {

/// Runs a model that is a program of its own.
using Executor = std::function<Data(const Data& inputs)>;

struct Format {
  /// As in `Model::format`.
  std::string_view name;

  struct Finding {
    bool (*recognizes)(std::string_view bytes);
    /// Extensions and whole names that only its models have, so that a search reports a damaged one too.
    Texts own_names = {};
    /// Whether a file with any other name is one of its main files.
    bool (*is_main_file)(const Path& file) = nullptr;
    /// The main files at a path that is not one itself, such as a directory.
    std::vector<Path> (*main_files)(const Path& path) = nullptr;
    /// The other files of a model, where they are not simply those that reading opens.
    std::vector<Path> (*companions)(const Path& file) = nullptr;
  } finding;

  /// Null for a format that is only written.
  Model (*read)(const Bytes& bytes, const Path& path, const ReadOptions& options) = nullptr;
  Dialect dialect = {};
  /// Whether a file holds several networks, among which `ReadOptions` choose.
  bool has_executors = false;
  bool has_signatures = false;
  /// Whether its optional inputs are variables, which outlive a run: see converters/variables.h.
  bool has_variables = false;
  /// Whether its images have their channels last, so that lowering adds transposes which a writer should not keep.
  bool has_channels_last = false;
  /// A warning for each thing in a file that only a copy keeps.
  Texts (*lost_in_rewriting)(const Model& model, const ReadOptions& options) = nullptr;

  struct Writing {
    /// None for a format that is only read.
    Texts extensions = {};
    /// Turns a core graph into a model in the format's own dialect, or refuses with every blocker.
    Model (*raise)(const Graph& core, const Model& source, const RaiseOptions& options) = nullptr;
    void (*write)(const Model& model, const Path& path, const WriteOptions& options) = nullptr;
    /// What the format's own checker finds wrong with a written file.
    std::optional<std::string> (*check_file)(const Path& path) = nullptr;
    /// The graph that is written in place of one whose batch is free, if the format prefers another.
    std::optional<Graph> (*with_usual_batch)(const Graph& core) = nullptr;
    /// These two are for a format that cannot be read back. With no `build`, only its framework can verify it.
    /// `interface` has the inputs and outputs of the file.
    std::expected<Executor, std::string> (*build)(const Path& file, const Graph& interface) = nullptr;
    Texts (*ops)() = nullptr;
    /// The Python package that really runs the format, as validators/judge/frameworks.py calls it.
    std::string_view framework = {};
    /// Whether the file would hold a core op as one node. If null, simplifying puts no layers together.
    bool (*has_op)(std::string_view op, const Model& source, const RaiseOptions& options) = nullptr;
    /// Both are 0 if it has no opsets.
    int64_t oldest_opset = 0, newest_opset = 0;
    /// Whether `WriteOptions::params_format` applies.
    bool has_parameter_forms = false;
    /// Whether an input can have a default value.
    bool holds_defaults = false;
    /// Whether any axis can be dynamic, and then empty too.
    bool holds_any_size = false;
    /// Whether `Model::has_external_data` applies.
    bool holds_external_data = false;
    /// Whether a model with `has_new_ports` can be written as it was read.
    bool copies_new_ports = false;
    /// Whether a model can be written as it was read only if its shapes and outputs are still the file's.
    bool copies_whole_files = false;
    /// The kinds of quantization that it holds, and its runtimes make use of.
    std::vector<quantizing::Kind> quantizations = {};
    /// If not, its bytes are signed, and 0 stands for 0.
    bool holds_zero_points = false;
    /// Those that run only some of its models, and what keeps a model in the format's dialect off one of them.
    Texts runtimes = {};
    Diagnostics (*blockers_on)(std::string_view runtime, const Model& model) = nullptr;
  } writing = {};
};

/// In the order in which they are tried on a file.
std::span<const Format> all_formats();
const Format& format_named(std::string_view name);
/// The format that is written to files with an extension such as ".nntxt". An error names what the user has `given`.
const Format& format_writing(std::string_view extension, std::string_view given);

}  // namespace nncv
