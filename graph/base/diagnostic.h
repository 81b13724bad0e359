#pragma once

#include <fmt/format.h>

#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace nncv {

/// The process's exit status.
enum class Status { fine = 0, invalid = 1, usage = 2, unsupported = 3, different = 4, bug = 70 };

/// A kind of finding. Scripts match on the names, so they never change; docs/diagnostics.md explains each.
struct Code {
  std::string_view name;
  Status status;
  bool operator==(const Code&) const = default;
};

namespace code {
inline constexpr Code usage{"usage", Status::usage};
inline constexpr Code file_access{"file-access", Status::usage};
inline constexpr Code unknown_format{"unknown-format", Status::invalid};
inline constexpr Code damaged_file{"damaged-file", Status::invalid};
inline constexpr Code syntax{"syntax", Status::invalid};
inline constexpr Code missing_weights{"missing-weights", Status::invalid};
inline constexpr Code wrong_weights{"wrong-weights", Status::invalid};
inline constexpr Code non_finite_weights{"non-finite-weights", Status::invalid};
inline constexpr Code undefined_value{"undefined-value", Status::invalid};
inline constexpr Code redefined_value{"redefined-value", Status::invalid};
inline constexpr Code cycle{"cycle", Status::invalid};
inline constexpr Code unsorted_nodes{"unsorted-nodes", Status::invalid};
inline constexpr Code wrong_arity{"wrong-arity", Status::invalid};
inline constexpr Code bad_attribute{"bad-attribute", Status::invalid};
inline constexpr Code type_mismatch{"type-mismatch", Status::invalid};
inline constexpr Code shape_mismatch{"shape-mismatch", Status::invalid};
inline constexpr Code bad_value{"bad-value", Status::invalid};
inline constexpr Code stale_declaration{"stale-declaration", Status::invalid};
inline constexpr Code training_mode{"training-mode", Status::invalid};
inline constexpr Code constraint{"constraint", Status::invalid};
inline constexpr Code pinned_batch{"pinned-batch", Status::invalid};
inline constexpr Code mixed_samples{"mixed-samples", Status::invalid};
inline constexpr Code bad_input{"bad-input", Status::invalid};
inline constexpr Code bad_record{"bad-record", Status::invalid};
inline constexpr Code nan_appears{"nan-appears", Status::invalid};
inline constexpr Code backends_differ{"backends-differ", Status::invalid};
inline constexpr Code cache_differs{"cache-differs", Status::invalid};
inline constexpr Code call_failed{"call-failed", Status::invalid};
inline constexpr Code not_verified{"not-verified", Status::unsupported};
inline constexpr Code unsupported_op{"unsupported-op", Status::unsupported};
inline constexpr Code unsupported{"unsupported", Status::unsupported};
inline constexpr Code needs_shape{"needs-shape", Status::unsupported};
inline constexpr Code too_large{"too-large", Status::unsupported};
inline constexpr Code device_failure{"device-failure", Status::unsupported};
inline constexpr Code stays_on_cpu{"stays-on-cpu", Status::unsupported};
inline constexpr Code models_differ{"models-differ", Status::different};
inline constexpr Code values_differ{"values-differ", Status::different};
inline constexpr Code internal_error{"internal-error", Status::bug};
}  // namespace code

enum class Severity { note, warning, error };
std::string_view name_of(Severity severity);

/// Texts by key, in the file's order.
using Metadata = std::vector<std::pair<std::string, std::string>>;

/// The op in the user's file that a node stands for.
struct Origin {
  std::string op;
  std::string node;
  /// Whether `node` is the op's own name, and not merely that of its result.
  bool is_named = false;
  /// As `Model::notes`. Null if there are none.
  std::shared_ptr<const Metadata> notes = {};
  bool operator==(const Origin&) const = default;
};

struct Diagnostic {
  Severity severity;
  Code code;
  std::string message;
  Origin origin = {};
  std::string note = {};
  bool operator==(const Diagnostic&) const = default;

  /// As in `error: Conv "stem": the message [the-code]`, with the note on a line of its own.
  [[nodiscard]] std::string text() const;
};
using Diagnostics = std::vector<Diagnostic>;

/// The status that the errors among these call for. A faulty model outranks an unsupported one, and a bug both.
Status status_of(const Diagnostics& diagnostics);

/// Carries one or more errors.
class Error : public std::exception {
 public:
  explicit Error(Diagnostics all) : diagnostics(std::move(all)) {}
  [[nodiscard]] const char* what() const noexcept override { return diagnostics.front().message.c_str(); }

  /// Names the op at fault, unless a node nested in it has been named already.
  void blame(const Origin& origin);

  Diagnostics diagnostics;
};

/// Throws the errors among these, if there are any.
void throw_errors(const Diagnostics& diagnostics);

[[noreturn]] void throw_error(Code code, fmt::string_view format, fmt::format_args arguments);

template <class... Args>
[[noreturn]] void fail(Code code, fmt::format_string<Args...> format, Args&&... arguments) {
  throw_error(code, format.get(), fmt::make_format_args(arguments...));
}

/// Lets `fmt` print a type by its `text()`, unquoted even inside a list.
struct TextFormatter {
  static constexpr const char* parse(fmt::format_parse_context& context) { return context.begin(); }
  static auto format(const auto& value, fmt::format_context& context) {
    return fmt::format_to(context.out(), "{}", value.text());
  }
};

}  // namespace nncv
