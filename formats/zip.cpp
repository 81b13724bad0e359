#include "formats/zip.h"

#include <zip.h>

#include "graph/diagnostic.h"

namespace nncv {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

// The sizes in an archive are claims, so memory grows only as bytes really arrive.
std::string read_member(zip_t* archive, int64_t index, const std::string& name) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive, index, 0), zip_fclose);
  if (!file) fail(code::damaged_file, "the member {} cannot be read: {}", name, zip_strerror(archive));
  std::string contents, block(1 << 16, 0);
  while (const int64_t count = zip_fread(file.get(), block.data(), block.size())) {
    if (count < 0) fail(code::damaged_file, "the member {} is damaged: {}", name, zip_file_strerror(file.get()));
    contents.append(block, 0, count);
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
  std::vector<ZipMember> members;
  for (int64_t index = 0; index < zip_get_num_entries(opened.get(), 0); ++index) {
    const std::string name = zip_get_name(opened.get(), index, 0);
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
