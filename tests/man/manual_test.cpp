// The manual pages say what the real flags are, and their examples run.
#include <fstream>
#include <regex>
#include <set>

#include "cli/command.h"
#include "formats/tensors/sound.h"
#include "tests/support/decoder.h"
#include "tests/support/shell.h"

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
  for (const char* folder : {"models", "scans"}) fs::create_directory(scratch.path(folder));
  fs::create_symlink(testdata(""), scratch.path("testdata"));
  const std::vector<std::pair<std::string, Texts>> copies = {
      {"digits.onnx", {"model.onnx", "old.onnx", "new.onnx", "in.onnx", "models/a.onnx"}},
      {"digits.nnp", {"lenet.nnp", "new.nnp", "digits.nnp", "results.nnp", "models/b.nnp"}},
      {"digits.pdmodel", {"inference.pdmodel"}},
      {"digits.pdiparams", {"inference.pdiparams"}},
      {"digits-in.npz", {"inputs.npz"}},
      {"seven.npy", {"digit.npy", "chunk.npy", "y.npy"}},
      {"images/colour.jpg", {"cat.jpg"}},
      {"images/colour.png", {"chelsea.png", "scans/1.png", "scans/2.png"}},
  };
  for (const auto& [source, names] : copies)
    for (const std::string& name : names) fs::copy(testdata(source), scratch.path(name));

  scratch.write("digits.txt", "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n");
  scratch.write("passengers.csv", "id,x__0:age,x__1:fare\n1,22,7.25\n2,38,71.28\n");
  scratch.write("resnet.onnx", onnx_bytes("(float[N,3,8,8] x) => (y) { y = Flatten(x) }"));
  scratch.write("resnet18.onnx", onnx_bytes("(float[N,3,1,1] x) => (y) { y = Flatten(x) }"));
  scratch.write("imagenet.txt", "red\ngreen\nblue\n");
  scratch.write("vad.onnx", onnx_bytes("(float[1,1,8,8] x, int64 sr) => (y) { y = Identity(x) }"));
  scratch.write(
      "silero.onnx",
      onnx_bytes(
          "(float[N,T] input, float[1] state, int64 sr) => (y, stateN) { y = ReduceMax(input) stateN = Neg(state) }"));
  write_wav(scratch.path("talk.wav"), Tensor(DType::float32, {2000, 1}), 16000, false);
  scratch.write("denoiser.onnx", onnx_bytes("(float[N,T] x) => (y) { y = Tanh(x) }"));
  scratch.write("decoder.onnx", onnx_bytes(decoder_text()));
  scratch.write("tokenizer.onnx", onnx_bytes("(string[1] text) => (y) { y = Identity(text) }"));
  scratch.write("texts.jsonl", R"({"id": 1, "x": [1, 2]})");
  for (const char* name : {"embed.onnx", "classify.onnx"})
    scratch.write(name, onnx_bytes("(float[N,2] x) => (y) { y = Softmax(x) }"));
  scratch.write("predict_net.pb", R"(op { type: "Relu" input: "data" output: "y" } external_input: "data")");
  const std::string table = scratch.write("titanic.onnx", onnx_bytes("(float[N,2] x) => (y) { y = Sigmoid(x) }"));
  const std::string digits = testdata("digits.onnx");
  ASSERT_EQ(nncv({"convert", table, scratch.path("titanic.nnp")}).status, 0);
  ASSERT_EQ(nncv({"convert", digits, scratch.path("net.nntxt"), "--params-format", "h5"}).status, 0);
  fs::rename(scratch.path("net.h5"), scratch.path("weights.h5"));
  ASSERT_EQ(nncv({"convert", digits, scratch.path("fixed.onnx"), "--batch", "1"}).status, 0);
  ASSERT_EQ(nncv({"convert", digits, scratch.path("simplified.onnx"), "--simplify"}).status, 0);
}

TEST(Manual, EveryExampleOfTheHelpRunsInAShell) {
  const Shell shell;
  write_stand_ins(shell);
  for (const auto& command : cli::all_commands())
    for (const auto& [purpose, line] : command->help().examples) EXPECT_EQ(shell.type(line).status, 0) << line;
}

/// The commands in a page's blocks of code.
Texts commands_in(const Path& page) {
  const std::regex command(R"((?:\$ |    )?((?:nncv (?:info|check|dump|convert|run|diff|bench|ops)|printf) .*))");
  Texts commands;
  std::ifstream file(page);
  for (std::string line; std::getline(file, line);)
    if (std::smatch parts; std::regex_match(line, parts, command)) commands.push_back(parts[1]);
  return commands;
}

TEST(Manual, EveryExampleOfThePagesRunsInAShell) {
  const std::set<Path> need_a_card_or_server = {"gpu.md", "rpc.md"};
  std::vector<Path> pages(fs::directory_iterator(testdata("../docs")), {});
  pages.emplace_back(testdata("../README.md"));
  int count = 0;
  for (const Path& page : pages) {
    const Texts commands = commands_in(page);
    if (commands.empty() || need_a_card_or_server.contains(page.filename())) continue;
    const Shell shell;
    write_stand_ins(shell);
    for (const std::string& line : commands) {
      const Outcome outcome = shell.type("dot() { cat; }\n" + line);
      EXPECT_EQ(outcome.status, 0) << page.filename() << ": " << line << "\n" << outcome.err;
      ++count;
    }
  }
  EXPECT_GT(count, 30);
}

}  // namespace
}  // namespace nncv::test
