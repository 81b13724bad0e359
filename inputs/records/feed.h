#pragma once

#include "formats/records/elements.h"
#include "formats/records/record.h"
#include "inputs/options.h"
#include "inputs/records/columns.h"

namespace nncv {

/// Makes one input from some of a record's fields: values, JSON arrays of them, or the path of a file with them.
class Feed {
 public:
  /// Feeds the value at this position. The model, the schema and the options must outlive this.
  Feed(const Destination& destination, int64_t position, Ints columns, const Schema& schema,
       const InputOptions& options);

  /// The input for a run of this record alone: a batch of 1, unless the record fills all of the input's axes.
  Tensor read(const Record& record);

 private:
  /// Console reshapes a table to the input. Sound keeps its axes, since reshaping would mix its channels.
  Tensor from_file(const Field& field, Tensor (*read_array)(const Path&), bool may_reshape);
  Tensor from_sound(const Tensor& sound);
  /// Returns the extents of what the field holds.
  Ints add(const Field& field);
  [[nodiscard]] const std::string& text_in(const Field& field) const;
  const Ints& extents_for(const Ints& given);
  [[nodiscard]] bool names_file(const Field& field, std::string_view extension) const;
  [[nodiscard]] bool names_image(const Field& field) const;
  [[nodiscard]] std::string place_of(const Record& record, int64_t column) const;

  Value input_;
  std::optional<Shape> sample_shape_;
  Ints columns_;
  const Schema& schema_;
  const InputOptions& options_;
  const Metadata& metadata_;
  ElementParser parser_;
  /// The extents of the last record's values, and what they became.
  std::optional<Ints> given_;
  Ints extents_;
};

/// Puts where in the data an error arose before its message.
void locate(Error& error, const std::string& place);

}  // namespace nncv
