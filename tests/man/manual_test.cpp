// The manual pages say what the real flags are, and their examples run.
#include <cstdlib>
#include <regex>
#include <set>

#include "cli/command.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

namespace fs = std::filesystem;

const Path prefix = fs::canonical("/proc/self/exe").parent_path().parent_path();

/// A page's source, with its hyphens as they are shown.
std::string page(const std::string& name) {
  const std::string source(map_file(prefix / "share/man/man1" / (name + ".1")).view);
  return std::regex_replace(source, std::regex(R"(\\-)"), "-");
}

std::set<std::string> long_flags_in(const std::string& text) {
  const std::regex flag("--[a-z][-a-z]*");
  return {std::sregex_token_iterator(text.begin(), text.end(), flag), {}};
}

TEST(Manual, APageNamesTheFlagsOfItsCommandAndNoOthers) {
  for (const auto& command : cli::all_commands()) {
    const std::string name = command->help().name;
    std::string declared = "--help";
    for (const cli::Flag& flag : command->flags()) declared += " " + flag.names;

    const std::string text = page("nncv-" + name);
    EXPECT_EQ(long_flags_in(text), long_flags_in(declared)) << name;
    EXPECT_EQ(long_flags_in(nncv({name, "--help"}).out), long_flags_in(declared)) << name;
    EXPECT_THAT(text,
                AllOf(HasSubstr(".SH EXIT STATUS\n.TP"), HasSubstr(".EX\n\\&nncv " + name), Not(HasSubstr("\n@"))));
    EXPECT_THAT(page("nncv"), HasSubstr("nncv-" + name));
  }
}

/// Small stand-ins for the files that the examples name.
void write_stand_ins(const Scratch& scratch) {
  fs::create_directory(scratch.path("models"));
  fs::copy(testdata("images"), scratch.path("scans"));
  const std::vector<std::pair<std::string, Texts>> copies = {
      {"digits.onnx", {"model.onnx", "old.onnx", "new.onnx", "models/a.onnx"}},
      {"digits.nnp", {"lenet.nnp", "models/b.nnp"}},
      {"digits.pdmodel", {"inference.pdmodel"}},
      {"digits.pdiparams", {"inference.pdiparams"}},
      {"digits-in.npz", {"inputs.npz"}},
      {"seven.npy", {"digit.npy", "chunk.npy", "y.npy"}},
      {"images/colour.jpg", {"cat.jpg"}},
  };
  for (const auto& [source, names] : copies)
    for (const std::string& name : names) fs::copy(testdata(source), scratch.path(name));

  scratch.write("digits.txt", "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n");
  scratch.write("passengers.csv", "id,age,fare\n1,22,7.25\n2,38,71.28\n");
  scratch.write("resnet.onnx", onnx_bytes("(float[N,3,8,8] x) => (y) { y = Flatten(x) }"));
  scratch.write("vad.onnx", onnx_bytes("(float[1,1,8,8] x, int64 sr) => (y) { y = Identity(x) }"));
  const std::string table = scratch.write("titanic.onnx", onnx_bytes("(float[N,2] x) => (y) { y = Sigmoid(x) }"));
  const std::string digits = testdata("digits.onnx");
  ASSERT_EQ(nncv({"convert", table, scratch.path("titanic.nnp")}).status, 0);
  ASSERT_EQ(nncv({"convert", digits, scratch.path("fixed.onnx"), "--batch", "1"}).status, 0);
  ASSERT_EQ(nncv({"convert", digits, scratch.path("simplified.onnx"), "--simplify"}).status, 0);
}

TEST(Manual, EveryExampleRunsInAShell) {
  const Scratch scratch;
  write_stand_ins(scratch);
  for (const auto& command : cli::all_commands()) {
    for (const auto& [purpose, line] : command->help().examples) {
      const std::string script =
          fmt::format("cd '{}' && PATH='{}/bin':$PATH && ({}) >/dev/null", scratch.path(""), prefix.string(), line);
      // NOLINTNEXTLINE(bugprone-command-processor): the examples are lines for a shell.
      EXPECT_EQ(std::system(script.c_str()), 0) << line;
    }
  }
}

}  // namespace
}  // namespace nncv::test
