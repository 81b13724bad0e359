// What `-i` takes besides arrays, and what `run` makes of its outputs.
#include "formats/images/image.h"
#include "formats/tensors/npy.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

using namespace std::string_literals;

/// What a model that only passes its input on gets.
Tensor input_for(const std::string& type, const Texts& flags) {
  const Scratch scratch;
  const std::string model = scratch.write("m.onnx", onnx_bytes("(" + type + " x) => (y) { y = Identity(x) }"));
  const Outcome outcome = nncv(concat({"run", model, "-o", scratch.path("y.npy")}, flags));
  if (outcome.status != 0) fail(code::bad_input, "exit {}: {}", outcome.status, outcome.err);
  return read_npy(map_file(scratch.path("y.npy")));
}

const std::string photo = testdata("images/colour.png");

TEST(RunImages, TakeTheInputsLayoutTypeAndSize) {
  const Tensor pixels = read_image(map_file(photo).view), planes = pixels.transposed({2, 0, 1});
  const Tensor grey = with_channels(pixels, 1), small = resized(pixels, 5, 7, Resampling::bicubic);
  const std::vector<std::pair<std::string, Tensor>> cases = {
      {"uint8[N,3,H,W]", planes.reshaped({1, 3, 17, 23})},
      {"uint8[N,H,W,3]", pixels.reshaped({1, 17, 23, 3})},
      {"uint8[N,C,H,W]", planes.reshaped({1, 3, 17, 23})},
      {"int32[3,17,23]", planes.cast(DType::int32)},
      {"uint8[H,W,3]", pixels},
      {"uint8[1,5,7,3]", small.reshaped({1, 5, 7, 3})},
      {"uint8[1,5,W,3]", small.reshaped({1, 5, 7, 3})},
      {"uint8[2,5,7,3]", small.broadcast({2, 5, 7, 3})},
      {"uint8[1,1,17,23]", grey.reshaped({1, 1, 17, 23})},
      {"uint8[N,17,23]", grey.reshaped({1, 17, 23})},
      {"uint8[17,23]", grey.reshaped({17, 23})},
      {"uint8[N,391]", grey.reshaped({1, 391})},
  };
  for (const auto& [type, expected] : cases) EXPECT_EQ(input_for(type, {"-i", photo}), expected) << type;
}

TEST(RunImages, AreScaledAsTheFlagsSay) {
  const Reals rgb = first(read_image(map_file(photo).view).reals(), 3);
  const auto first_pixel = [](const Texts& flags) {
    return input_for("float[1,H,W,3]", concat({"-i", photo}, flags)).take({3}, {0, 1, 2});
  };
  EXPECT_TRUE(is_close(first_pixel({}), floats({3}, {rgb[0] / 255, rgb[1] / 255, rgb[2] / 255})));
  EXPECT_TRUE(is_close(first_pixel({"--pixel-range", "255", "--bgr", "--mean", "1,2,3", "--std", "2"}),
                       floats({3}, {(rgb[2] - 1) / 2, (rgb[1] - 2) / 2, (rgb[0] - 3) / 2})));
  const std::string deep = testdata("images/16-bit.png");
  EXPECT_FLOAT_EQ(input_for("float[1,1,H,W]", {"-i", deep}).reals()[0],
                  read_image(map_file(deep).view).reals()[0] / 65535);
}

TEST(RunInputs, ComeInlineAndRaw) {
  const Scratch scratch;
  const std::string raw = scratch.write("x.bin", ramp({6}).bytes());
  const std::vector<std::tuple<std::string, std::string, Tensor>> cases = {
      {"int64", "x=9007199254740993", integers({}, {9007199254740993})},
      {"float[N,3]", "0,1,2,3,4,5", ramp({2, 3})},
      {"float[A,B]", "x=[[0, 1, 2], [3, 4, 5]]", ramp({2, 3})},
      {"float[N,T]", "x=0,1,2", ramp({1, 3})},
      {"float[2,N]", "x=-1.5", floats({2, 1}, {-1.5, -1.5})},
      {"bool[2]", "x=true,False", integers({2}, {1, 0}, DType::boolean)},
      {"string[1]", "x=a,b=c", Tensor::of<std::string>(DType::string, {1}, {"a,b=c"})},
      {"float[N,3]", raw, ramp({2, 3})},
      {"float[N,3]", "x=" + scratch.write("x.csv", "0.0,1,2\n3,4,5"), ramp({2, 3})},
  };
  for (const auto& [type, setting, expected] : cases) EXPECT_EQ(input_for(type, {"-i", setting}), expected) << setting;
}

TEST(RunInputs, ThatDoNotFitAreNamed) {
  const Scratch scratch;
  const std::string raw = scratch.write("x.bin", ramp({6}).bytes());
  const std::vector<std::tuple<std::string, Texts, std::string>> cases = {
      {"int8[1]", {"-i", "x=128"}, "input \"x\": int8 cannot hold \"128\""},
      {"int64[1]", {"-i", "x=1.5"}, "int64 cannot hold \"1.5\""},
      {"float[2]", {"-i", "x=1,2,3"}, "has shape [2], but [3] is given"},
      {"float[A,B]", {"-i", "x=[[1],[2,3]]"}, "rows of 1 and of 2 items"},
      {"float[2]", {"-i", "z=1"}, "no input \"z\""},
      {"string[1]", {"-i", "x=gone.npy"}, "cannot open gone.npy"},
      {"float[7]", {"-i", raw}, "takes 28 bytes, but 24 are stored"},
      {"float[N,4]", {"-i", raw}, "do not say what shape"},
      {"float[1,9,9,9]", {"-i", photo}, "not that of an image"},
      {"float[1,784]", {"-i", photo}, "784 values in a row, but the image has 23 by 17"},
      {"uint8[1,3,H,W]", {"-i", photo, "--mean", "1"}, "cannot hold what --mean"},
      {"float[1,3,H,W]", {"-i", photo, "--std", "1,2"}, "--std gives 2 numbers, but the input has 3 channels"},
      {"float[2]", {"-i", "x=1", "--bgr"}, "no input is one"},
  };
  for (const auto& [type, flags, message] : cases)
    EXPECT_THAT(error_of([&] { input_for(type, flags); }), HasSubstr(message));
}

TEST(RunInputs, ServeEveryCommand) {
  const Scratch scratch;
  const std::string model = testdata("digits.onnx");
  EXPECT_EQ(nncv({"bench", model, "-i", photo, "--mean", "0.5", "--runs", "1"}).status, 0);
  for (const std::string name : {"set/a.png", "set/b.png"}) scratch.write(name, map_file(photo).view);
  EXPECT_THAT(nncv({"convert", model, scratch.path("m.nnp"), "-i", scratch.path("set")}).out, HasSubstr(": verified"));
}

TEST(RunOutputs, ReadBackFromEveryKindOfFile) {
  const Scratch scratch;
  const Texts command = {"run", testdata("digits.onnx"), "-i", testdata("digits-in.npz")};
  for (const std::string name : {"y.safetensors", "y.bin", "y.csv", "y.tsv", "y.jsonl"}) {
    ASSERT_EQ(nncv(concat(command, {"-o", scratch.path(name)})).status, 0) << name;
    EXPECT_EQ(nncv(concat(command, {"--expect", scratch.path(name)})).out,
              "the outputs match; the largest difference is 0\n");
  }
}

TEST(RunOutputs, AreRankedAndLabelled) {
  const Scratch scratch;
  const std::string model = scratch.write("m.onnx", onnx_bytes("(float[N,3] x) => (y) { y = Identity(x) }"));
  const auto ranked = [&](const std::string& labels, const Texts& flags) {
    const Outcome outcome = nncv(concat({"run", model, "-i", "x=1,7,1", "--labels", labels}, flags));
    return outcome.out + outcome.err;
  };
  const std::string saved = scratch.write("a.txt",
                                          "\xef\xbb\xbf"
                                          "ant \r\n\r\n=bee\r\ncat, wild\r\n\r\n");
  EXPECT_EQ(ranked(saved, {"--top", "2"}), "y:\n             7      1  =bee\n             1      0  ant\n");
  EXPECT_EQ(ranked(saved, {"-o", "-"}), "top_index,top_label,top_score\n1,\"'=bee\",7\n");
  EXPECT_EQ(ranked(scratch.write("a.json", "[\"a\",\n\"b\",\"c\"]"), {"--top", "9", "--json"}),
            R"({"top_index":[1,0,2],"top_label":["b","a","c"],"top_score":[7,1,1]})"
            "\n");
  EXPECT_THAT(ranked(scratch.write("b.txt", "a\nb\n"), {}),
              HasSubstr("it has 2 labels, but the model scores 3 classes"));
  EXPECT_THAT(ranked(scratch.write("c.txt",
                                   "\xff\xfe"
                                   "a\0\n\0"s),
                     {}),
              HasSubstr("UTF-16"));
}

}  // namespace
}  // namespace nncv::test
