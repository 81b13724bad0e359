// Turns records into a model's inputs.
#pragma once

#include "inputs/records/columns.h"
#include "inputs/records/feed.h"

namespace nncv {

/// Records that follow each other and give inputs of the same shapes.
struct Samples {
  struct Source {
    int64_t line;
    std::optional<double> share_read;
  };
  std::vector<Source> sources = {};
  /// For each fed input, what the records give, along a further axis in front.
  std::vector<Tensor> inputs = {};
  /// As in `Results`.
  std::vector<Field> kept = {};

  [[nodiscard]] int64_t count() const { return std::ssize(sources); }
  [[nodiscard]] int64_t byte_count() const {
    return std::ranges::fold_left(mapped(inputs, &Tensor::byte_count), 0, std::plus{});
  }
};

/// Which records to read, and what to do with them besides feeding the model.
struct Selection {
  /// Every `count`th record, from the one with this index.
  struct Shard {
    int64_t index, count;
  };
  std::optional<Shard> shard = {};
  /// The columns to copy into the results, or "*" for all that no output replaces.
  std::string keep = {};
  /// How many records to run at once; 0 to go by their size.
  int batch = 0;
};

class SampleReader {
 public:
  /// The options must outlive this.
  SampleReader(const Destination& destination, Path path, const InputOptions& options, const Selection& selection);

  using Deliver = std::function<void(std::vector<Samples>)>;

  /// Delivers all records before the first bad one, and then throws. While a pipe has nothing to give, it delivers
  /// what it has, even if that is nothing, so that `deliver` can stop it by throwing.
  void read_in_groups(const Deliver& deliver);
  /// The same, one set of shapes at a time.
  void read_all(const std::function<void(const Samples&)>& visit);

  [[nodiscard]] const Schema& schema() const { return reader_->schema; }
  [[nodiscard]] Texts kept_names() const;
  /// Whether the columns call the inputs by other names than the graph's, as those of an NNP's data set do.
  [[nodiscard]] bool uses_aliases() const { return uses_aliases_; }
  /// What reading all records found odd.
  [[nodiscard]] Diagnostics warnings() const;

 private:
  void add(const Record& record);
  void close_samples();
  void flush();

  Path path_;
  Selection::Shard shard_;
  int64_t batch_;
  bool trims_text_;
  std::unique_ptr<RecordReader> reader_;
  std::vector<Feed> feeds_;
  Ints kept_;
  bool uses_aliases_ = false;
  /// The names of the columns, if nothing but their order says what they feed.
  Texts taken_in_order_;
  int64_t records_taken_ = 0;

  Deliver deliver_;
  std::vector<Samples> group_;
  Samples pending_;
  /// For each feed, a tensor from each pending record.
  std::vector<std::vector<Tensor>> parts_;
  int64_t pending_bytes_ = 0;
};

/// The names of the columns of an ordinary file of records. None for a pipe, which can be read only once.
Texts column_names(const Model& model, const Path& path, const TableOptions& options);

/// All records as one batch, with a tensor for each fed value.
std::vector<Tensor> read_batch(const Destination& destination, const Path& path, const InputOptions& options);

/// Tensors one after another along their first axis. `name` is for the error if their other axes differ.
Tensor concatenated(const std::vector<Tensor>& parts, const std::string& name);

}  // namespace nncv
