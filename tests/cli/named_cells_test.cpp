// Data sets whose cells name tables and sound, as those of Neural Network Console do.
#include "tests/support/support.h"

namespace nncv::test {
namespace {

using namespace std::string_literals;

std::string wav_file(int encoding, int channels, int bits, const std::string& samples) {
  const auto number = [](int64_t value, size_t width) { return std::string(Tensor::list({value}).bytes(), 0, width); };
  const int64_t rate = 8000, frame = channels * bits / 8;
  const std::string chunks = "WAVEfmt " + number(16, 4) + number(encoding, 2) + number(channels, 2) + number(rate, 4) +
                             number(rate * frame, 4) + number(frame, 2) + number(bits, 2) + "data" +
                             number(std::ssize(samples), 4) + samples;
  return "RIFF" + number(std::ssize(chunks), 4) + chunks;
}

/// The row that a model which passes its input on gives for a cell with this name, or else its error.
std::string row_for_cell(const std::string& type, const std::string& name, const std::string& content) {
  const Scratch scratch;
  if (!content.empty()) scratch.write(name, content);
  const Outcome outcome =
      nncv({"run", scratch.write("m.onnx", onnx_bytes("(" + type + " x) => (y) { y = Identity(x) }")), "-i",
            scratch.write("set.csv", "x\n./" + name + "\n"), "--json"});
  return outcome.out + outcome.err;
}

TEST(NamedCells, ATableIsReshapedToTheInput) {
  EXPECT_THAT(row_for_cell("int32[N,3,2]", "a.csv", "1,2,3\r\n\r\n4,5,6e0\r\n"), HasSubstr("[[1,2],[3,4],[5,6]]"));
  EXPECT_THAT(row_for_cell("int32[N,T,C]", "A.CSV", "1,2,3\n4,5,6"), HasSubstr("[[1,2,3],[4,5,6]]"));
}

TEST(NamedCells, SoundHasItsStoredSamples) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {wav_file(1, 1, 8, "\x00\xff"s), "[[0],[255]]"},
      {wav_file(1, 2, 16, "\x00\x80\xff\x7f\x01\x00\xff\xff"s), "[[-32768,32767],[1,-1]]"},
      {wav_file(1, 1, 24, "\x01\x00\x00\xff\xff\xff"s), "[[256],[-256]]"},
      {wav_file(1, 1, 32, "\xff\xff\xff\x7f"s), "[[2147483647]]"},
      {wav_file(3, 1, 32, std::string(floats({2}, {-1, 3}).bytes())), "[[-1],[3]]"},
  };
  for (const auto& [file, samples] : cases)
    EXPECT_THAT(row_for_cell("int32[N,T,C]", "a.wav", file), HasSubstr(samples));
}

TEST(NamedCells, FaultsNameTheFileAndTheCause) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {"a.csv", "1,2\n3\n", "line 2 has 1 cells, but the first row has 2"},
      {"a.csv", "1,2\n3,four\n", "line 2: \"four\" is not a number"},
      {"a.csv", "1,2\n3,4\n", "the array has shape [2, 2]"},
      {"a.csv", "\n", "holds no numbers"},
      {"a.csv", "", "No such file"},
      {"a.wav", "", "No such file"},
      {"a.wav", "no sound, though it has the name of one", "cannot be read as sound"},
      {"a.wav", wav_file(7, 1, 8, "123456"), "compressed"},
      {"a.wav", wav_file(1, 2, 8, "123456"), "the array has shape [3, 2]"},
  };
  for (const auto& [name, content, cause] : cases)
    EXPECT_THAT(row_for_cell("float[N,2,3]", name, content),
                AllOf(HasSubstr("line 2, column 1 (x): ./" + name), HasSubstr(cause)));
}

}  // namespace
}  // namespace nncv::test
