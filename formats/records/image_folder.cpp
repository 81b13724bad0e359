#include "formats/records/image_folder.h"

#include "formats/images/image.h"

namespace nncv {
namespace {

namespace fs = std::filesystem;

/// `way` has the folders that lead here, to which a link may lead back.
void add_images(const Path& folder, const Path& prefix, std::vector<Path> way, Texts& names) {
  if (std::ranges::any_of(way, [&](const Path& outer) { return is_same_file(outer, folder); })) return;
  way.push_back(folder);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const Path name = entry.path().filename();
    if (std::error_code broken_link; !entry.is_directory(broken_link)) {
      if (is_image_file(entry)) names.push_back(prefix / name);
    } else if (!name.string().starts_with('.')) {  // Those hold the thumbnails and checkpoints of other programs.
      add_images(entry, prefix / name, way, names);
    }
  }
}

Texts images_below(const Path& folder) {
  Texts names;
  const ReadWatch only_looking({});
  add_images(folder, {}, {}, names);
  if (names.empty()) fail(code::bad_input, "the folder holds no image, and no input_0.pb");
  std::ranges::sort(names);
  return names;
}

class FolderReader : public RecordReader {
 public:
  explicit FolderReader(const Path& folder) : names_(images_below(folder)) {
    schema.names = {std::string(file_column)};
    schema.folder = folder;
    schema.lists_images = true;
    schema.place = [this](int64_t line) { return names_[line - 1]; };
  }

  bool read(Record& record) override {
    if (count_ == std::ssize(names_)) return false;
    record.fields = {{names_[count_], Field::Form::text}};
    record.line = record.last_line = ++count_;
    return true;
  }

  [[nodiscard]] std::optional<double> share_read() const override {
    return static_cast<double>(count_) / static_cast<double>(names_.size());
  }

 private:
  Texts names_;
  int64_t count_ = 0;
};

}  // namespace

std::unique_ptr<RecordReader> read_image_folder(const Path& folder) { return std::make_unique<FolderReader>(folder); }

}  // namespace nncv
