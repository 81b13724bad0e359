// No command replaces a file that it reads, or one that the user has not named.
#include "tests/support/process.h"
#include "tests/support/shell.h"

namespace nncv::test {
namespace {

/// Two models that differ in their weights alone, and data for them.
class Models : public Shell {
 public:
  Models() {
    for (const auto& [name, weight] : {std::pair("a.onnx", 1), {"b.onnx", 5}})
      model(name, fmt::format("(float[N,2] x) => (y) <float[2,9] w = {{{}}}> {{ y = MatMul(x, w) }}",
                              fmt::join(Ints(18, weight), ",")));
    write("in.csv", "x__0,x__1\n1,2\n");
  }

  /// The first number that a model gives, which is 3 for A and 15 for B.
  [[nodiscard]] std::string result_of(const std::string& name) const {
    return (*this)(fmt::format("nncv run {} -i in.csv | tail -n 1 | cut -d, -f1 | tr -d '\\n'", name));
  }
};

struct Overwrite {
  std::string before, line, complaint;
};

void expect_refusals(const std::vector<Overwrite>& cases) {
  for (const auto& [before, line, complaint] : cases) {
    const Models shell;
    ASSERT_EQ(shell.type(before).status, 0) << before;
    const auto files = contents_of(shell.path(""));
    EXPECT_THAT(shell(line), AllOf(HasSubstr(complaint), testing::EndsWith("exit 2"))) << line;
    EXPECT_TRUE(contents_of(shell.path("")) == files) << line;
  }
}

TEST(Replacing, NoCommandReplacesWhatItReads) {
  const std::string reads = "which the command reads", picture = "cp " + testdata("images/grey.png") + " p.png";
  expect_refusals({
      {"", "nncv run a.onnx -i in.csv -o in.csv", reads},
      {"mkdir d", "nncv run a.onnx -i in.csv -o $PWD/d/../in.csv", reads},
      {"ln -s in.csv link.csv", "nncv run a.onnx -i link.csv -o in.csv", reads},
      {"ln -s in.csv link.csv", "nncv run a.onnx -i link.csv -o link.csv", reads},
      {"ln in.csv hard.csv", "nncv run a.onnx -i in.csv -o hard.csv", reads},
      {"", "nncv run a.onnx -i - -o in.csv < in.csv", reads},
      {"", "nncv run a.onnx -i in.csv -o a.onnx --json", reads},
      {"nncv run b.onnx -i 1,2 -o y.npy", "nncv run a.onnx -i 1,2 --expect y.npy -o y.npy", reads},
      {"nncv run b.onnx -i 1,2 -o y/", "nncv run a.onnx -i 1,2 --expect y -o y/", reads},
      {"nncv convert a.onnx a.nncv", "nncv run a.nncv -i 1,2 -o a.safetensors", reads},
      {"seq 9 > names.csv", "nncv run a.onnx -i in.csv --labels names.csv -o names.csv", reads},
      {picture + "; printf 'x\\np.png\\n' > list.csv", "nncv run " + testdata("digits.onnx") + " -i list.csv -o p.png",
       reads},
      {"", "nncv convert a.onnx in.csv --to nnp -i in.csv", reads},
      {"", "nncv convert a.onnx in.csv --to nnp -i in.csv --no-verify", reads},
      {"nncv convert a.onnx a.pdmodel", "nncv convert a.pdmodel a.pdiparams --to onnx", reads},
  });
}

TEST(Replacing, AFileThatNobodyNamedStaysUnlessItIsTheOldModelsAlone) {
  std::vector<Overwrite> cases;
  for (const auto& [flags, companion] : std::map<std::string, std::string>{
           {"--to nntxt --params-format h5", "m.h5"},
           {"--to nntxt --params-format protobuf", "m.protobuf"},
           {"--to pdmodel", "m.pdiparams"},
           {"--to json", "m.pdiparams"},
           {"--to nncv", "m.safetensors"},
           {"--to c --no-verify", "m.h"},
       }) {
    const std::string first = "nncv convert a.onnx m.v1 " + flags;
    const std::string second = "nncv convert b.onnx m.v2 --dim N=2 " + flags;
    cases.push_back({"echo precious > " + companion, first, "no part of a model"});
    cases.push_back({first, second, "belongs to m.v1"});
    cases.push_back({first + "; cp m.v1 m.v2", second, "belongs to m.v1"});
  }
  expect_refusals(cases);
}

TEST(Replacing, AModelsOwnWeightsGoWithIt) {
  for (const std::string target : {"m.nntxt --params-format h5", "m.pdmodel", "m.json", "m.nncv"}) {
    const Models shell;
    EXPECT_EQ(shell.type(fmt::format("nncv convert a.onnx {0}; nncv convert b.onnx {0}", target)).status, 0);
    EXPECT_EQ(shell.result_of(target.substr(0, target.find(' '))), "15");
  }
}

TEST(Replacing, TwoFormsOfOneModelShareTheirWeightsAndTheirName) {
  const Models shell;
  EXPECT_EQ(shell.type("mkdir d; nncv convert a.onnx d/m.pdmodel; nncv convert d/m.pdmodel d/m.json").status, 0);
  for (const std::string name : {"d", "d/m", "d/m.json"}) EXPECT_EQ(shell.result_of(name), "3");

  shell.model("c.onnx", fmt::format("(float[N,2] x) => (y) <float[2,9] w = {{{}}}> {{ t = MatMul(x, w) y = Neg(t) }}",
                                    fmt::join(Ints(18, 1), ",")));
  EXPECT_EQ(shell.type("nncv convert c.onnx d/m.json").status, 0);
  for (const std::string name : {"d", "d/m"}) EXPECT_THAT(shell.result_of(name), HasSubstr("are not the same model"));
  EXPECT_EQ(shell.result_of("d/m.json"), "-3");
}

TEST(Replacing, TheHookChecksTheModelsThatAChangedFileIsAPartOf) {
  const Models shell;
  EXPECT_EQ(shell("{ nncv convert a.onnx m.json; nncv convert a.onnx n.nncv; } > log; echo {} > package.json\n"
                  "nncv check --changed m.pdiparams n.safetensors package.json b.onnx"),
            "b.onnx: ok\nm.json: ok\nn.nncv: ok\n3 models: 3 ok, 0 failed\n");
  EXPECT_EQ(shell("nncv check --changed package.json"), "");
  EXPECT_EQ(shell.type("truncate -s 30 m.pdiparams; nncv check --changed m.pdiparams").status, 1);
}

}  // namespace
}  // namespace nncv::test
