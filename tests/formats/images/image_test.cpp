#include "formats/images/image.h"

#include "formats/tensors/tensor_files.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

Bytes picture(const std::string& name) { return map_file(testdata("images/" + name)); }

TEST(Images, AreReadConvertedAndResizedExactlyAsPillowDoes) {
  const std::vector<NamedDatum> cases = read_tensor_files(testdata("images/pillow.npz"), {}, "output");
  ASSERT_EQ(cases.size(), 49);
  for (const auto& [name, datum] : cases) {
    const Ints& extents = datum.tensor().extents();
    const Tensor image = with_channels(read_image(picture(name.substr(0, name.find(' '))).view), extents[2]);
    const Resampling resampling = name.contains("bilinear") ? Resampling::bilinear : Resampling::bicubic;
    EXPECT_EQ(name.contains('(') ? resized(image, extents[0], extents[1], resampling) : image, datum.tensor()) << name;
  }
}

TEST(Images, AreRefusedWhereverTheyAreCutOff) {
  for (const std::string name :
       {"palette.png", "colour.jpg", "progressive.jpg", "colour.bmp", "colour.webp", "alpha.tif"}) {
    const Bytes file = picture(name);
    for (size_t size = 18; size < file.view.size() - 8; size += 7)
      EXPECT_THAT(error_of([&] { read_image(file.view.substr(0, size)); }), HasSubstr("image is damaged"))
          << name << size;
  }
}

TEST(Images, ThatAreMoreThanOnePlainPictureAreRefused) {
  for (const auto& [name, reason] :
       {std::pair("pages.tif", "several pages"), {"animation.webp", "an animation"}, {"float.tif", "no plain pixels"}})
    EXPECT_THAT(error_of([&] { read_image(picture(name).view); }), HasSubstr(reason));
}

TEST(Images, CannotClaimAllTheMemory) {
  std::string bytes(picture("grey.jpg").view);
  bytes.replace(bytes.find("\xff\xc0") + 5, 4, "\xfd\xe8\xfd\xe8");
  EXPECT_THAT(error_of([&] { read_image(bytes); }), HasSubstr("65000 by 65000 pixels is too large"));
}

}  // namespace
}  // namespace nncv::test
