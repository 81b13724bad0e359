// TFLite, also called LiteRT. docs/tflite.md says how its files become a `Model`.
#pragma once

#include "formats/io/files.h"
#include "formats/options.h"
#include "graph/model.h"

namespace nncv::tflite {

inline constexpr std::string_view dialect = "tflite";

/// In the metadata of a model whose weights follow its tables, as those of more than 2 GB must.
inline const Metadata::value_type outer_buffers = {"buffers", "after the FlatBuffer"};
/// In that of one which describes itself to apps.
inline const Metadata::value_type description = {"described in", "TFLITE_METADATA"};

bool recognizes(std::string_view bytes);
Model read(const Bytes& bytes, const Path& path, const ReadOptions& options);

Texts lost_in_rewriting(const Model& model, const ReadOptions& options);
/// A model that was read is copied from its file, whole.
void write(const Model& model, const Path& path);

/// A variable is an input with a default, and this is what its value at the end of a run is called.
inline std::string next_name(const std::string& variable) { return variable + "/next"; }

/// An integer stands for (integer - zero) * scale. A file says so of a tensor, and a `Model` in the attributes of each
/// node that has that tensor.
struct Quantization {
  enum class Side : uint8_t { input, output };

  static std::optional<Quantization> of(const AttributeReader& attributes, Side side, int64_t k);
  [[nodiscard]] Attributes as_attributes(Side side, int64_t k) const;

  bool operator==(const Quantization&) const = default;

  /// One each, or one for each index along the axis.
  Reals scales;
  Ints zeros;
  int64_t axis = 0;
};

}  // namespace nncv::tflite
