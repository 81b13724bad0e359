// What Paddle's toolkits leave in and beside a model.
#include "formats/images/image.h"
#include "formats/tensors/npy.h"
#include "tests/formats/paddle/programs.h"

namespace nncv::test {
namespace {

constexpr const char* classifier_yaml = R"(
PreProcess:
  transform_ops:
  - DecodeImage: {channel_first: false, img_mode: BGR}
  - ResizeImage: {resize_short: 8, size: null}
  - CropImage: {size: [6, 4]}
  - NormalizeImage: {mean: [0.1, 0.2, 0.3], std: [0.5, 0.25, 2], scale: 1./255., order: '', channel_num: 3}
  - ToCHWImage: null
  - KeepKeys: {keep_keys: [image]}
)";

constexpr const char* detector_yaml = R"(
Preprocess:
- {type: Resize, interp: 2, keep_ratio: false, target_size: [5, 9]}
- {type: NormalizeImage, is_scale: false, mean: [120, 110, 100], std: [2, 2, 2]}
- type: Permute
)";

/// A model that passes its input on, with a YAML file beside it.
struct Deployed : Scratch {
  Deployed(const std::string& name, const std::string& yaml, const Ints& dims = {-1, 3, -1, -1}) {
    write(name, yaml);
    model = write("m.pdmodel", PaddleProgram{{{"x", dims}}, {{{"assign", "X=x", "Out=y"}}}}.bytes());
  }

  [[nodiscard]] Outcome run(const Texts& flags = {}) const {
    return nncv(concat({"run", model, "-i", picture, "-o", path("y.npy")}, flags));
  }
  [[nodiscard]] Tensor input(const Texts& flags = {}) const {
    EXPECT_EQ(run(flags).err, "");
    return read_npy(map_file(path("y.npy")));
  }
  [[nodiscard]] Tensor pixels() const { return read_image(map_file(picture).view); }

  std::string model, picture = testdata("images/colour.png");
};

Tensor normalized_planes(const Tensor& image, const Ints& channels, const Reals& mean, const Reals& deviation) {
  const Reals pixels = image.reals();
  Reals values;
  for (size_t k = 0; k < channels.size(); ++k)
    for (size_t at = channels[k]; at < pixels.size(); at += 3) values.push_back((pixels[at] - mean[k]) / deviation[k]);
  return floats(concat({1, 3}, first(image.extents(), 2)), values);
}

TEST(PaddleDeployment, OpenCvsFiltersTakeOnlyTheNearestPixels) {
  const Tensor row = integers({1, 6, 1}, {0, 200, 40, 80, 255, 10}, DType::uint8);
  EXPECT_EQ(resized(row, 1, 2, Resampling::opencv_linear).integers(), (Ints{200, 255}));
  EXPECT_EQ(resized(row, 1, 4, Resampling::opencv_linear).integers(), (Ints{50, 80, 124, 71}));
  EXPECT_EQ(resized(row, 1, 4, Resampling::opencv_cubic).integers(), (Ints{51, 79, 132, 72}));
}

TEST(PaddleDeployment, AClassifierResizesCropsAndNormalizes) {
  Deployed deployed("inference.yml", classifier_yaml);
  const Tensor small = resized(deployed.pixels(), 8, 11, Resampling::opencv_linear);
  const Tensor middle = small.strided({4, 6, 3}, {33, 3, 1}, (2 * 33) + (2 * 3));
  const Tensor expected = normalized_planes(middle, {2, 1, 0}, {25.5, 51, 76.5}, {127.5, 63.75, 510});
  EXPECT_TRUE(is_close(deployed.input(), expected));

  ASSERT_EQ(nncv({"convert", deployed.model, deployed.path("m.onnx")}).status, 0);
  deployed.model = deployed.path("m.onnx");
  EXPECT_TRUE(is_close(deployed.input(), expected));
}

TEST(PaddleDeployment, FlagsGoBeforeTheFile) {
  const Deployed deployed("infer_cfg.yml", detector_yaml);
  const Tensor usual = resized(deployed.pixels(), 5, 9, Resampling::opencv_cubic);
  EXPECT_TRUE(is_close(deployed.input(), normalized_planes(usual, {0, 1, 2}, {120, 110, 100}, {2, 2, 2})));
  const Tensor other = resized(deployed.pixels(), 7, 6, Resampling::bilinear);
  EXPECT_TRUE(is_close(deployed.input({"--shape", "x=1,3,7,6", "--resample", "bilinear", "--bgr", "--mean", "9"}),
                       normalized_planes(other, {2, 1, 0}, {9, 9, 9}, {1, 1, 1})));
}

TEST(PaddleDeployment, WhatCannotBeFollowedIsNamedAndStopsOnlyImages) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"PreProcess: {transform_ops: [DetResizeForTest: null]}", "inference.yml: the step DetResizeForTest is not"},
      {"Preprocess: [{type: Resize, target_size: 8}]", "Resize with keep_ratio: true"},
      {"Preprocess: [{type: Permute, novel: 1}]", "Permute with novel"},
      {"Preprocess: [CropImage: {size: 4}, ResizeImage: {size: 8}]", "ResizeImage is out of the order"},
      {"Preprocess: [CropImage: {size: -4}]", "Image.Crop is \"-4,-4\""},
      {"Preprocess: [", "line 1"},
      {"Deploy: {transforms: []}", "lists no steps"},
  };
  for (const auto& [yaml, cause] : cases) {
    const Deployed deployed("inference.yml", yaml);
    EXPECT_THAT(deployed.run().err, AllOf(HasSubstr(cause), HasSubstr("[unsupported]")));
    EXPECT_EQ(deployed.run({"--pixel-range", "1", "--rgb"}).status, 0) << yaml;
    EXPECT_EQ(nncv({"run", deployed.model, "-i", "1"}).status, 0) << yaml;
  }
}

TEST(PaddleDeployment, LabelsNameTheTopClasses) {
  const Deployed deployed("inference.yml", "PostProcess: {Topk: {label_list: [no, 'a \"b\"', 7]}}", {-1, 3});
  const Texts ranking = {"run", deployed.model, "-i", "1,5,2", "--top", "1"};
  EXPECT_THAT(nncv(ranking).out, HasSubstr("a \"b\""));
  EXPECT_THAT(nncv(concat(ranking, {"--labels", deployed.write("own.txt", "x\nmine\nz\n")})).out, HasSubstr("mine"));
}

TEST(PaddleDeployment, DumpLeavesCallStacksOut) {
  const Scratch scratch;
  const PaddleOp op = {"softmax", "X=x", "Out=y", {{"axis", 1}, {"op_callstack", "File export.py"}}};
  const Outcome dumped = nncv({"dump", scratch.write("m.pdmodel", PaddleProgram{{{"x", Ints{1, 2}}}, {{op}}}.bytes())});
  EXPECT_THAT(dumped.out, AllOf(HasSubstr("softmax(X: x, axis="), Not(HasSubstr("export.py"))));
}

}  // namespace
}  // namespace nncv::test
