// State that is carried from run to run, sound and pictures, and language models.
#include <regex>

#include "formats/images/image.h"
#include "formats/tensors/sound.h"
#include "tests/support/decoder.h"
#include "tests/support/shell.h"

namespace nncv::test {
namespace {

constexpr auto running_sum = "(float[N,1] x, float[N,1] state) => (next, y) { next = Add(x, state) y = Neg(next) }";

TEST(Carry, FeedsAnOutputToTheNextRecord) {
  const Shell shell;
  shell.model("m.onnx", running_sum);
  shell.write("a.csv", "x\n1\n2\n3\n");
  EXPECT_EQ(shell("nncv run m.onnx -i a.csv --carry next=state"), "y\n-1\n-3\n-6\n");
  EXPECT_EQ(shell("nncv run m.onnx -i a.csv --carry next=state -i state=10 --output y --batch 2"),
            "y\n-11\n-13\n-16\n");
  EXPECT_EQ(shell("nncv run m.onnx -i a.csv --carry next=state --output next"), "next\n1\n3\n6\n");
}

TEST(Carry, StartsAStateThatGrowsEmptyAndOneWithADefaultFromThat) {
  const Shell shell;
  shell.write("a.csv", "x\n1\n2\n6\n");
  shell.model("mean.onnx",
              "(float[1,1] x, float[1,P] past) => (y, all) { all = Concat<axis = 1>(past, x) y = ReduceMean(all) }");
  EXPECT_EQ(shell("nncv run mean.onnx -i a.csv --carry all=past"), "y\n1\n1.5\n3\n");
  shell.model("product.onnx", "(float[1,1] x, float[1,1] state) => (y) <float[1,1] state = {2}> { y = Mul(x, state) }");
  EXPECT_EQ(shell("nncv run product.onnx -i a.csv --carry y=state"), "y\n2\n4\n24\n");
}

TEST(Carry, RefusesWhatWouldLoseTheState) {
  const Shell shell;
  shell.model("m.onnx", running_sum);
  shell.model("wide.onnx", "(float[1,1] x, float[1,1] s) => (y, z) { y = Neg(x) z = Concat<axis = 1>(x, s) }");
  shell.write("a.csv", "x\n1\n2\n");
  EXPECT_THAT(shell("nncv run m.onnx -i a.csv --carry next=state --shard 0/2"), HasSubstr("excludes --shard"));
  EXPECT_THAT(shell("nncv run m.onnx -i x=1 --carry next=state"), HasSubstr("need one -i that gives records"));
  EXPECT_THAT(shell("nncv run m.onnx -i a.csv --carry next=state --carry y=state"), HasSubstr("twice"));
  EXPECT_THAT(shell("nncv run wide.onnx -i a.csv --carry z=s"), HasSubstr("cannot feed \"z\", float32[1, 2]"));
}

TEST(RaggedRecords, KeepTheirOrderOnManyThreadsAndStopAtTheFirstFault) {
  const Shell shell;
  shell.model(
      "m.onnx",
      "(int64[N,T] x) => (y) <float[3] t = {1, 2, 4}, int64[1] a = {1}> { g = Gather(t, x) y = ReduceSum(g, a) }");
  std::string lines, sums;
  for (int64_t k = 0; k < 700; ++k) {
    const int64_t length = 1 + (k * k % 23);
    lines += fmt::format("{}\n", Ints(length, k == 600 || k == 650 ? 3 : k % 3));
    if (k < 600) sums += fmt::format("{{\"y\":[{}]}}\n", length << (k % 3));
  }
  const Outcome outcome = nncv({"run", shell.path("m.onnx"), "-i", shell.write("a.jsonl", lines), "--threads", "3"});
  EXPECT_EQ(outcome.out, sums);
  EXPECT_THAT(outcome.err, HasSubstr("for line 601: the index 3"));
}

class Sound : public testing::Test {
 protected:
  Sound() {
    write_wav(shell.path("mono.wav"), floats({5, 1}, {0.5, -1, 0.25, 0x1p-15, -0.75}), 8, false);
    write_wav(shell.path("stereo.wav"), floats({3, 2}, {0.5, 0, -1, 0.5, 0.25, 0.25}), 8, false);
    shell.model("same.onnx", "(float[N,T] x) => (y) { y = Identity(x) }");
  }

  [[nodiscard]] Tensor samples_in(const std::string& name) const {
    SoundReader reader(shell.path(name));
    return reader.read(reader.length()).cast(DType::float32);
  }

  Shell shell;
};

TEST_F(Sound, IsCutIntoFramesWithNoSampleLeftOut) {
  EXPECT_EQ(shell("nncv run same.onnx -i stereo.wav --frame 2"), "time,y__0,y__1\n0,0.25,-0.25\n0.25,0.25,0\n");
  EXPECT_EQ(shell("nncv run same.onnx -i stereo.wav --frame 2 --hop 1"),
            "time,y__0,y__1\n0,0.25,-0.25\n0.125,-0.25,0.25\n");
  EXPECT_EQ(shell("nncv run same.onnx -i mono.wav --frame 1 --hop 2"), "time,y\n0,0.5\n0.25,0.25\n0.5,-0.75\n");
}

TEST_F(Sound, ComesOutAsItWentIn) {
  shell.model("two.onnx", "(float[1,2,T] x) => (y) { y = Identity(x) }");
  EXPECT_EQ(shell("nncv run same.onnx -i mono.wav -o whole.wav && cmp mono.wav whole.wav"), "");
  EXPECT_EQ(shell("nncv run same.onnx -i mono.wav --frame 2 -o cut.wav && cmp mono.wav cut.wav"), "");
  EXPECT_EQ(shell("nncv run two.onnx -i stereo.wav -o both.wav && cmp stereo.wav both.wav"), "");
}

TEST_F(Sound, IsNotClipped) {
  shell.model("loud.onnx", "(float[1,T] x) => (y) { y = Add(x, x) }");
  EXPECT_EQ(shell("nncv run loud.onnx -i mono.wav -o loud.wav"), "");
  EXPECT_EQ(samples_in("loud.wav"), floats({5, 1}, {1, -2, 0.5, 0x1p-14, -1.5}));
}

TEST_F(Sound, IsRefusedWhereItWouldComeOutWrong) {
  shell.model("rate.onnx", "(float[1,2] x, int64 sr) => (y) { y = Identity(x) }");
  EXPECT_THAT(shell("nncv run rate.onnx -i x=mono.wav -i sr=16 --frame 2"),
              HasSubstr("has 8 samples a second, but the model is set to 16"));
  EXPECT_THAT(shell("nncv run rate.onnx -i x=mono.wav -i sr=8"), HasSubstr("which 5 samples do not fit"));
  EXPECT_THAT(shell("nncv run same.onnx -i mono.wav --frame 2 --hop 1 -o a.wav"), HasSubstr("do not join up"));
  EXPECT_THAT(shell("nncv run same.onnx -i 1,2 -o a.wav"), HasSubstr("pass --sample-rate"));
  EXPECT_THAT(shell("nncv run same.onnx -i 1,2 --frame 2"), HasSubstr("no input is a sound file"));
  EXPECT_THAT(shell("nncv run same.onnx -i mono.wav -o mono.wav"), HasSubstr("exit 2"));
}

TEST(Pictures, ComeOutAsTheyWentIn) {
  const Shell shell;
  const std::string source = testdata("images/colour.png");
  const auto pixels = [](const std::string& path) { return read_image(map_file(path).view); };
  for (const auto& [type, flags] : {std::pair{"float[1,3,H,W]", ""},
                                    {"uint8[1,H,W,3]", "--bgr"},
                                    {"float[3,H,W]", "--pixel-range 255"},
                                    {"float[1,3,H,W]", "--mean 0.5 --std 0.5 --out-range=-1,1"}}) {
    shell.model("m.onnx", fmt::format("({} x) => (y) {{ y = Identity(x) }}", type));
    EXPECT_EQ(shell(fmt::format("nncv run m.onnx -i {} {} -o b.png", source, flags)), "");
    EXPECT_EQ(pixels(shell.path("b.png")), pixels(source)) << type;
  }
}

TEST(Pictures, AreRefusedWhereValuesWouldBeLost) {
  const Shell shell;
  shell.model("m.onnx", "(float[N,1,1,2] x) => (y) { y = Sqrt(x) }");
  EXPECT_THAT(shell("nncv run m.onnx -i 0,400 -o b.png"), HasSubstr("goes from 0 to 20"));
  EXPECT_THAT(shell("nncv run m.onnx -i x=0,-1 -o b.png"), HasSubstr("holds NaN"));
  EXPECT_THAT(shell("nncv run m.onnx -i 0,1,1,0 -o b.png"), HasSubstr("not that of one picture"));
  EXPECT_EQ(shell.files(), Texts{"m.onnx"});
}

std::string decoder_with(const std::string& pattern, const std::string& replacement) {
  return std::regex_replace(decoder_text(), std::regex(pattern), replacement);
}

TEST(Generate, GivesWithACacheWhatWholePassesGive) {
  const Shell shell;
  shell.model("m.onnx", decoder_text());
  shell.model("whole.onnx", std::regex_replace(decoder_with(R"(Concat<axis = 2>\("[^"]*", )", "Identity("),
                                               std::regex(R"(,\s*float\[B,1,P,2\] "[^"]*")"), ""));
  const std::string tokens = shell("nncv run whole.onnx -i input_ids=1,4,2 --generate 9 --device reference");
  ASSERT_THAT(tokens, testing::MatchesRegex("([0-4],){8}[0-4]\n"));
  EXPECT_GT(std::set(tokens.begin(), tokens.end()).size(), 4);

  EXPECT_EQ(shell("nncv run m.onnx -i input_ids=1,4,2 --generate 9"), tokens);
  EXPECT_EQ(shell("nncv run m.onnx -i input_ids=1,4,2 --generate 1 --json"),
            fmt::format("{{\"ids\":[{}]}}\n", tokens[0]));
  EXPECT_EQ(
      shell(fmt::format("nncv run m.onnx -i input_ids=1,4,2 --generate 9 --end-token 7 --end-token {}", tokens[8])),
      tokens.substr(0, tokens.find(tokens[8]) + 1) + "\n");
  EXPECT_THAT(shell("nncv bench m.onnx -i input_ids=1 --generate 3 --json"), HasSubstr("\"ms_per_token\""));
}

TEST(Generate, SaysWhatItNeeds) {
  const Shell shell;
  shell.model("m.onnx", decoder_text());
  shell.model("sum.onnx", running_sum);
  EXPECT_THAT(shell("nncv run sum.onnx --generate 2"), HasSubstr("needs a model with the input \"input_ids\""));
  EXPECT_THAT(shell("nncv run m.onnx --generate 2"), HasSubstr("needs a prompt"));
  EXPECT_THAT(shell("nncv run m.onnx -i 'input_ids=[[1],[2]]' --generate 2"), HasSubstr("takes one prompt"));
  EXPECT_THAT(shell("nncv run m.onnx -i input_ids=1,2 -i position_ids=5,6 --generate 2"),
              HasSubstr("makes the input \"position_ids\" itself"));
  EXPECT_THAT(shell("nncv run m.onnx -i input_ids=9 --generate 2"), HasSubstr("for new token 1"));
}

TEST(CachedSteps, AreHeldAgainstOnePass) {
  const Shell shell;
  const auto verdict = [&](const std::string& text) {
    shell.model("m.onnx", text);
    return shell("nncv check m.onnx --run --strict 2>&1 && echo 0 || echo $?");
  };
  EXPECT_THAT(verdict(decoder_text()), testing::EndsWith("\n0\n"));
  const auto is_caught = AllOf(HasSubstr("[cache-differs]"), testing::EndsWith("\n1\n"));
  EXPECT_THAT(verdict(decoder_with(R"(Identity\(keys)", "Neg(keys")), is_caught);
  // As if it had been traced with one token, which needs no mask, or with no past.
  EXPECT_THAT(verdict(decoder_with("open, shut", "open, open")), is_caught);
  EXPECT_THAT(verdict(decoder_with(R"(times = Cast<to = 1>\(places\))",
                                   "least = ReduceMin(places) own = Sub(places, least) times = Cast<to = 1>(own)")),
              is_caught);
}

}  // namespace
}  // namespace nncv::test
