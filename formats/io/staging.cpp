#include "formats/io/staging.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <ranges>
#include <set>
#include <utility>

#include "graph/base/diagnostic.h"

namespace nncv {
namespace {

namespace fs = std::filesystem;

/// Guards `hidden_folders` and what lies in them. A signal handler cannot take a mutex.
std::atomic_flag is_busy;
std::set<Path> hidden_folders;

void take_turn() {
  while (is_busy.test_and_set()) sched_yield();
}

/// While this lives, signals wait: on this thread they are blocked, and on others their handler has no turn.
class Undisturbed {
 public:
  Undisturbed() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &blocked_before_);
    take_turn();
  }
  Undisturbed(const Undisturbed&) = delete;
  Undisturbed& operator=(const Undisturbed&) = delete;
  ~Undisturbed() {
    is_busy.clear();
    pthread_sigmask(SIG_SETMASK, &blocked_before_, nullptr);
  }

 private:
  sigset_t blocked_before_{};
};

// remove_all allocates, which a signal handler may not.
void remove_with_files(const Path& path) {
  const int folder = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  alignas(dirent64) std::array<char, 4096> entries{};
  for (ssize_t size = 0; (size = getdents64(folder, entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
      unlinkat(folder, entry->d_name, 0);
      at += entry->d_reclen;
    }
  }
  rmdir(path.c_str());
}

Path make_hidden_folder(const Path& target) {
  std::string pattern = target.parent_path() / ".nncv-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    fail(code::file_access, "cannot write {}: {}", target.string(), std::strerror(errno));
  return pattern;
}

// /dev/stdout is a link that leads to an ordinary file whenever the shell redirects it.
void expect_replaceable(const Path& place) {
  if ((fs::exists(place) && !fs::is_regular_file(place)) || place.parent_path() == "/dev")
    fail(code::file_access, "cannot write {}: it is not an ordinary file", place.string());
}

Path with_resolved_folder(const Path& target) {
  if (!target.has_filename()) return fs::canonical(target) / "";
  Path place = fs::weakly_canonical(fs::absolute(target).parent_path()) / target.filename();
  expect_replaceable(place);
  return place;
}

bool has_same_bytes(const Path& staged, const Path& place) {
  if (!fs::is_regular_file(place) || fs::file_size(place) != fs::file_size(staged)) return false;
  const ReadWatch unheard({});
  return fs::is_empty(place) || map_file(staged).view == map_file(place).view;
}

// A private file stays private. A link's target is often a cache's read-only blob, which the new file is not.
void take_permissions(const Path& staged, const Path& place) {
  if (!fs::exists(place)) return;
  const fs::perms own = fs::is_symlink(place) ? fs::perms::owner_write : fs::perms::none;
  fs::permissions(staged, (fs::status(place).permissions() | own) & fs::perms::all);
}

/// The error's number, or 0. Some file systems have nothing to sync.
int sync_to_disk(const Path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return errno;
  const int problem = fsync(file) == 0 || errno == EINVAL ? 0 : errno;
  close(file);
  return problem;
}

using Move = Staging::Move;

/// Makes all the moves, or takes back those that it has made. `aside` is the folder that old files are moved to.
void move_all(const std::vector<Move>& moves, const Path& aside) {
  std::error_code problem;
  for (size_t done = 0; done < moves.size(); ++done) {
    fs::rename(moves[done].from, moves[done].to, problem);
    if (!problem) continue;
    for (const Move& move : moves | std::views::take(done) | std::views::reverse) fs::rename(move.to, move.from);
    fs::remove(aside);
    fail(code::file_access, "cannot write {}: {}", moves[done].to.filename().string(), problem.message());
  }
  sync_to_disk(aside.parent_path());
  fs::remove_all(aside, problem);
}

}  // namespace

void abandon_staged_files() {
  // One ending can lead to another on the same thread.
  thread_local bool has_turn = false;
  if (std::exchange(has_turn, true)) return;
  take_turn();
  for (const Path& folder : hidden_folders) remove_with_files(folder);
}

Staging::Staging(const Path& target) : target_(with_resolved_folder(target)) {
  const Undisturbed undisturbed;
  folder_ = make_hidden_folder(target_);
  hidden_folders.insert(folder_);
}

Staging::~Staging() {
  const Undisturbed undisturbed;
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
  hidden_folders.erase(folder_);
}

std::vector<Move> Staging::moves() const {
  std::vector<Move> found;
  for (const Path& file : fs::directory_iterator(folder_)) {
    const Path place = target_.parent_path() / file.filename();
    expect_replaceable(place);
    if (place == target_ || !has_same_bytes(file, place)) found.emplace_back(file, place);
  }
  return found;
}

void Staging::commit() const {
  std::vector<Move> changes = moves();
  for (const auto& [file, place] : changes) {
    if (const int problem = sync_to_disk(file))
      fail(code::file_access, "cannot write {}: {}", place.string(), std::strerror(problem));
    take_permissions(file, place);
  }
  const Undisturbed undisturbed;
  if (changes.size() == 1) return fs::rename(changes[0].from, changes[0].to);

  // The old main file leaves first and the new one comes last, so that neither is ever seen with the other's weights.
  std::ranges::stable_partition(changes, [&](const Move& move) { return move.to != target_; });
  const Path aside = make_hidden_folder(target_);
  std::vector<Move> all;
  for (const Move& move : changes | std::views::reverse)
    if (fs::exists(move.to)) all.emplace_back(move.to, aside / move.to.filename());
  all.insert(all.end(), changes.begin(), changes.end());
  move_all(all, aside);
}

void protect_input(const Path& input, const Path& output) {
  if (is_same_file(input, output))
    fail(code::usage, "this would replace {}, which the command reads; give the result another name", output.string());
}

}  // namespace nncv
