// However `convert` ends, its output is the old one or the new one, and whole.
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "tests/support/process.h"

namespace nncv::test {
namespace {

namespace fs = std::filesystem;

/// An output, and the flags that it is written with.
const std::vector<Texts> targets = {
    {"out.onnx"},
    {"out.nnp"},
    {"out.nnp", "--params-format", "h5"},
    {"out.nntxt"},
    {"out.nntxt", "--params-format", "protobuf"},
    {"out.pdmodel"},
    {"out.json"},
    {"out.nncv"},
    {"out.c"},
};

Texts converting(const std::string& model, const Scratch& folder, const Texts& target, const Texts& more = {}) {
  return concat(concat({"convert", model, folder.path(target[0])}, drop(target, 1)), more);
}

bool reads_digits(const std::string& model) {
  return nncv({"run", model, "-i", testdata("digits-in.npz"), "--expect", testdata("digits-out.npz")}).status == 0;
}

/// A folder that holds an older model, whose every file differs from those of the digits.
class OldOutput : public Scratch {
 public:
  explicit OldOutput(const Texts& target) : again(converting(testdata("digits.onnx"), *this, target)) {
    EXPECT_EQ(nncv(concat(again, {"--output", "maps", "--no-verify"})).status, 0);
    before_ = contents_of(path(""));
  }

  [[nodiscard]] bool is_untouched() const { return contents_of(path("")) == before_; }

  /// Waits until a conversion has written as many files as there are, and gives their hidden folder.
  [[nodiscard]] Path staged_folder() const {
    for (int tries = 0; tries < 30'000; ++tries) {
      for (const std::string& name : files())
        if (std::error_code gone;
            std::ranges::distance(fs::directory_iterator(path(name), gone)) >= std::ssize(before_))
          return path(name);
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    throw std::runtime_error("nothing was written");
  }

  Texts again;

 private:
  std::map<std::string, std::string> before_;
};

TEST(Output, AFullDiskLeavesTheOldFiles) {
  for (const Texts& target : targets) {
    const OldOutput old(target);
    // Where there are two files, the smaller one fits.
    const Outcome outcome = Process(old.again, limited(RLIMIT_FSIZE, 6000)).wait();
    EXPECT_EQ(outcome.status, 2) << target[0];
    EXPECT_THAT(outcome.err, HasSubstr("cannot write"));
    EXPECT_TRUE(old.is_untouched()) << target[0];
  }
}

TEST(Output, ASignalLeavesTheOldFilesAndNothingElse) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const OldOutput old({"out.pdmodel"});
    // Verifying waits for inputs that never come.
    Process process(concat(old.again, {"-i", "-"}));
    std::ignore = old.staged_folder();
    process.send(signal);
    EXPECT_EQ(process.wait().status, -signal);
    EXPECT_TRUE(old.is_untouched()) << signal;
  }
}

TEST(Output, AKillLeavesTheOldFilesAndOnlyHiddenFolders) {
  for (const Texts& target : targets) {
    const OldOutput old(target);
    Process process(concat(old.again, {"-i", "-"}));
    std::ignore = old.staged_folder();
    process.send(SIGKILL);
    EXPECT_EQ(process.wait().status, -SIGKILL);
    for (const std::string& name : old.files())
      if (name.starts_with(".nncv-")) fs::remove_all(old.path(name));
    EXPECT_TRUE(old.is_untouched()) << target[0];
  }
}

TEST(Output, AClosedPipeEndsAConversionOnlyOnceItIsWhole) {
  const OldOutput old({"out.pdmodel"});
  const auto close_pipe = [] {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) _exit(127);
    close(ends[0]);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(ends[1], stream);
  };
  EXPECT_EQ(Process(concat(old.again, {"-i", testdata("README.md")}), close_pipe).wait().status, -SIGPIPE);
  EXPECT_TRUE(old.is_untouched());

  EXPECT_EQ(Process(old.again, close_pipe).wait().status, -SIGPIPE);
  EXPECT_EQ(old.files(), (Texts{"out.pdiparams", "out.pdmodel"}));
  EXPECT_TRUE(reads_digits(old.path("out.pdmodel")));
}

TEST(Output, OneFileThatCannotBeReplacedKeepsAllAsTheyWere) {
  const Scratch scratch;
  scratch.write("out.nntxt", "old");
  scratch.write("out.h5/inner", "old");
  const auto before = contents_of(scratch.path(""));
  EXPECT_THAT(nncv(converting(testdata("digits.onnx"), scratch, {"out.nntxt", "--params-format", "h5"})).err,
              HasSubstr("it is not an ordinary file"));
  EXPECT_EQ(contents_of(scratch.path("")), before);
}

TEST(Output, ALinkIsReplacedAndWhatItLedToStays) {
  constexpr fs::perms only_own = fs::perms::owner_read | fs::perms::owner_write;
  for (const Texts& target : targets) {
    const Scratch scratch;
    fs::permissions(scratch.write("cache/blob", "old"), fs::perms::owner_read);
    fs::create_symlink("cache/blob", scratch.path(target[0]));
    EXPECT_EQ(nncv(converting(testdata("digits.nnp"), scratch, target, {"--no-verify"})).status, 0);
    EXPECT_EQ(contents_of(scratch.path("cache")).begin()->second, "old") << target[0];
    EXPECT_EQ(fs::symlink_status(scratch.path(target[0])).permissions(), only_own) << target[0];
  }
}

TEST(Output, OldFilesStayUnlessTheNewOnesHaveReachedTheDisk) {
  for (const Texts& target : targets) {
    const OldOutput old(target);
    const Outcome outcome = Process(concat(old.again, {"--no-verify"}), intercepting(SYS_fsync, EIO)).wait();
    EXPECT_THAT(outcome.err, HasSubstr("Input/output error"));
    EXPECT_TRUE(old.is_untouched()) << target[0];
  }
}

TEST(Output, AModelConvertsOntoItself) {
  for (const Texts& target : targets) {
    if (target[0] == "out.c") continue;
    const Scratch folder;
    const std::string model = folder.path(target[0]);
    ASSERT_EQ(nncv(converting(testdata("digits.onnx"), folder, target)).status, 0);
    for (const Texts& flags : {Texts{}, Texts{"--simplify"}}) {
      EXPECT_THAT(nncv(converting(model, folder, target, flags)).out, HasSubstr(": verified")) << model;
      EXPECT_TRUE(reads_digits(model)) << model;
    }
  }
}

// Two processes differ in their addresses, and so in the order of whatever is hashed by address.
TEST(Output, TheSameInputGivesTheSameBytes) {
  for (const std::string model : {"digits.onnx", "digits.nnp", "digits.pdmodel"}) {
    for (const Texts& target : targets) {
      const Scratch one, other;
      EXPECT_EQ(nncv(converting(testdata(model), one, target, {"--no-verify"})).status, 0);
      EXPECT_EQ(Process(converting(testdata(model), other, target, {"--no-verify"})).wait().status, 0);
      EXPECT_TRUE(contents_of(one.path("")) == contents_of(other.path(""))) << model << " to " << target[0];
    }
  }
}

}  // namespace
}  // namespace nncv::test
