#include "tests/formats/nnp/network_text.h"

namespace nncv::test {
namespace {

TEST(NnpAugmentation, NamesTheArgumentThatIsRandom) {
  const auto augmenting = [](const std::string& name, const std::string& value) {
    std::map<std::string, std::string> arguments = {{"shape", "{ dim: [4, 4] }"}, {"pad", "{ dim: [0, 0] }"},
                                                    {"min_scale", "1"},           {"max_scale", "1"},
                                                    {"aspect_ratio", "1"},        {"contrast", "1"}};
    arguments[name] = value;
    std::string text;
    for (const auto& [key, content] : arguments) text += fmt::format("{}: {} ", key, content);
    return findings(
        NetworkText().input("x", {1, 1, 4, 4}).call("ImageAugmentation", {"x"}, {"y"}, text).output("y").model());
  };
  EXPECT_EQ(augmenting("seed", "3"), "");
  for (const std::string name : {"angle", "aspect_ratio", "brightness", "contrast", "distortion", "max_scale", "noise"})
    EXPECT_THAT(augmenting(name, "1.5"), AllOf(HasSubstr('"' + name + '"'), HasSubstr("random")));
  EXPECT_THAT(augmenting("flip_ud", "true"), HasSubstr("\"flip_ud\" is set"));
  EXPECT_THAT(augmenting("pad", "{ dim: [0, 1] }"), HasSubstr("takes 4 of 6 padded and scaled pixels"));

  NetworkText cropping;
  cropping.input("x", {1, 4}).call("RandomCrop", {"x"}, {"y"}, "shape { dim: 3 }").output("y");
  EXPECT_THAT(findings(cropping.model()), HasSubstr("\"shape\" is [3], and not all of the input"));
}

}  // namespace
}  // namespace nncv::test
