#include "graph/base/mapped_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <mutex>

namespace nncv {
namespace {

struct Mappings {
  std::mutex mutex;
  std::map<const char*, const char*> starts_by_end;
};

// Each mapping holds on to this, since it may outlive the statics.
std::shared_ptr<Mappings> all_mappings() {
  static const auto all = std::make_shared<Mappings>();
  return all;
}

}  // namespace

std::shared_ptr<const void> own_mapping(std::string_view bytes) {
  const auto all = all_mappings();
  const std::scoped_lock lock(all->mutex);
  all->starts_by_end.emplace(bytes.end(), bytes.begin());
  return {bytes.begin(), [all, bytes](const char* start) {
            const std::scoped_lock unmapping(all->mutex);
            all->starts_by_end.erase(bytes.end());
            munmap(const_cast<char*>(start), bytes.size());
          }};
}

void release_pages(std::string_view bytes) {
  const auto all = all_mappings();
  const std::scoped_lock lock(all->mutex);
  const auto mapping = all->starts_by_end.lower_bound(bytes.end());
  if (mapping == all->starts_by_end.end() || std::less()(bytes.begin(), mapping->second)) return;
  const int64_t into_page = (bytes.begin() - mapping->second) % getpagesize();
  madvise(const_cast<char*>(bytes.data()) - into_page, bytes.size() + into_page, MADV_DONTNEED);
}

}  // namespace nncv
