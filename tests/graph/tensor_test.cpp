#include "graph/tensors/minifloat.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

double as(DType dtype, double value) { return Tensor::scalar(dtype, value).real(); }

TEST(Tensor, NarrowFloatsRoundToNearestEven) {
  EXPECT_EQ(as(DType::float16, 2049), 2048);
  EXPECT_EQ(as(DType::float16, 2051), 2052);
  EXPECT_EQ(as(DType::float16, 65519), 65504);
  EXPECT_EQ(as(DType::float16, 65520), HUGE_VAL);
  EXPECT_EQ(as(DType::float16, 0x1p-24), 0x1p-24);
  EXPECT_EQ(as(DType::bfloat16, 257), 256);
  EXPECT_EQ(as(DType::float8e4m3fn, 448), 448);
  EXPECT_TRUE(std::isnan(as(DType::float8e4m3fn, 480)));
  EXPECT_EQ(as(DType::float4e2m1, 100), 6);
}

TEST(Tensor, EveryNarrowFloatSurvivesARoundTrip) {
  for (const DType dtype : {DType::float16, DType::bfloat16, DType::float8e4m3fn, DType::float8e4m3fnuz,
                            DType::float8e5m2, DType::float8e5m2fnuz, DType::float8e8m0, DType::float4e2m1}) {
    for (int bits = 0; bits < 1 << bits_of(dtype); ++bits) {
      const double value = decode_minifloat(dtype, bits);
      ASSERT_TRUE(std::isnan(value) || encode_minifloat(dtype, value) == bits) << name_of(dtype) << " " << bits;
    }
  }
}

TEST(Tensor, IntegersWrapAndFloatsTruncate) {
  EXPECT_EQ(integers({3}, {127, 128, -129}, DType::int8).integers(), (Ints{127, -128, 127}));
  EXPECT_EQ(integers({2}, {7, 8}, DType::int4).integers(), (Ints{7, -8}));
  EXPECT_EQ(floats({3}, {-1.9, 1.9, NAN}).cast(DType::int32).integers(), (Ints{-1, 1, 0}));
  EXPECT_EQ(Tensor::list({INT64_MAX}).cast(DType::uint64).integers(), Ints{INT64_MAX});
}

TEST(Tensor, Rearranges) {
  EXPECT_EQ(ramp({2, 3}).transposed({1, 0}), floats({3, 2}, {0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(ramp({2, 1}).broadcast({2, 2}), floats({2, 2}, {0, 0, 1, 1}));
  EXPECT_EQ(Tensor::of<std::string>(DType::string, {2}, {"a", "b"}).take({3}, {1, 1, 0}).values<std::string>(),
            (Texts{"b", "b", "a"}));
}

TEST(Tensor, LoadsDeferredElementsOnceAndOnlyOnUse) {
  int loads = 0;
  const Tensor tensor = Tensor::deferred(DType::float32, {2}, [&] { return ++loads, ramp({2}); });
  EXPECT_EQ(tensor.reshaped({1, 2}).byte_count(), 8);
  EXPECT_EQ(loads, 0);
  EXPECT_EQ(tensor.reals(), tensor.reshaped({1, 2}).reals());
  EXPECT_EQ(loads, 1);
}

TEST(Tensor, ViewsBytesAtAnyAlignmentButOnlyOfTheRightLength) {
  const std::string bytes = " " + std::string(ramp({2}).bytes());
  EXPECT_EQ(Tensor::view(DType::float32, {2}, std::string_view(bytes).substr(1), nullptr), ramp({2}));
  EXPECT_THAT(error_of([&] { Tensor::view(DType::float32, {2}, bytes, nullptr); }),
              HasSubstr("takes 8 bytes, but 9 are stored"));
}

}  // namespace
}  // namespace nncv::test
