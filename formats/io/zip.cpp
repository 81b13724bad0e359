#include "formats/io/zip.h"

#include <zip.h>

#include "graph/base/diagnostic.h"
#include "graph/base/limits.h"

namespace nncv {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

uint64_t claimed_size(zip_t* archive, int64_t index) {
  zip_stat_t facts{};
  zip_stat_index(archive, index, 0, &facts);
  return facts.size;
}

// Members may share their bytes, so it is their sum that counts.
void expect_room(zip_t* archive, size_t archive_size) {
  double total = 0;
  for (int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) total += claimed_size(archive, index);
  if (total > limits::expansion * static_cast<double>(archive_size))
    fail(code::too_large, "the zip archive would unpack to {:.0f} bytes, more than {} times its own size", total,
         limits::expansion);
  if (total > limits::memory()) limits::refuse_memory("unpacking the zip archive", static_cast<int64_t>(total));
}

// A size is only a claim, so memory grows as bytes really arrive.
std::string read_member(zip_t* archive, int64_t index, const std::string& name) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive, index, 0), zip_fclose);
  if (!file) fail(code::damaged_file, "the member {} cannot be read: {}", name, zip_strerror(archive));
  const uint64_t size = claimed_size(archive, index);
  std::string contents, block(1 << 16, 0);
  while (const int64_t count = zip_fread(file.get(), block.data(), block.size())) {
    if (count < 0) fail(code::damaged_file, "the member {} is damaged: {}", name, zip_file_strerror(file.get()));
    contents.append(block, 0, count);
    if (contents.size() > size) fail(code::damaged_file, "the member {} holds more than its {} bytes", name, size);
  }
  return contents;
}

}  // namespace

std::vector<ZipMember> read_zip(const Bytes& archive) {
  zip_source_t* source = zip_source_buffer_create(archive.view.data(), archive.view.size(), 0, nullptr);
  const Archive opened(zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
  if (!opened) {
    zip_source_free(source);
    fail(code::damaged_file, "the zip archive is cut off or damaged");
  }
  expect_room(opened.get(), archive.view.size());
  std::vector<ZipMember> members;
  for (int64_t index = 0; index < zip_get_num_entries(opened.get(), 0); ++index) {
    // Windows stores names in its own code page, and does not say which.
    const std::string name = zip_get_name(opened.get(), index, ZIP_FL_ENC_RAW);
    if (!name.ends_with('/')) members.emplace_back(name, Bytes::owning(read_member(opened.get(), index, name)));
  }
  return members;
}

void write_zip(const Path& path, const std::vector<ZipMember>& members) {
  Archive archive(zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
  if (!archive) fail(code::file_access, "cannot write {}", path.filename().string());
  const auto check = [&](int64_t result) {
    if (result < 0)
      fail(code::file_access, "cannot write {}: {}", path.filename().string(), zip_strerror(archive.get()));
    return result;
  };
  constexpr uint16_t first_of_january_1980 = 0x21;
  for (const auto& [name, bytes] : members) {
    zip_source_t* source = zip_source_buffer(archive.get(), bytes.view.data(), bytes.view.size(), 0);
    const int64_t index = check(zip_file_add(archive.get(), name.c_str(), source, ZIP_FL_ENC_GUESS));
    check(zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0));
    check(zip_file_set_dostime(archive.get(), index, 0, first_of_january_1980, 0));
  }
  check(zip_close(archive.get()));
  std::ignore = archive.release();  // Closing has freed it.
}

}  // namespace nncv
