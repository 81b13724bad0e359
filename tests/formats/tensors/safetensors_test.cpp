#include "formats/tensors/safetensors.h"

#include "tests/support/support.h"

namespace nncv::test {
namespace {

using namespace std::string_literals;

std::string file_of(const std::string& header, const std::string& data) {
  return static_cast<char>(header.size()) + std::string(7, '\0') + header + data;
}

TEST(Safetensors, WritesTheFormatsLayoutWithWideElementsFirst) {
  const Scratch scratch;
  write_safetensors(scratch.path("a"), {{{"b\"", integers({1}, {-2}, DType::int8)},
                                         {"f", floats({}, {1.5})},
                                         {"q", floats({2}, {1, -6}).cast(DType::float4e2m1)}},
                                        {{"k", "v\n"}}});
  EXPECT_EQ(map_file(scratch.path("a")).view,
            file_of(R"({"__metadata__":{"k":"v\n"},"b\"":{"dtype":"I8","shape":[1],"data_offsets":[4,5]},)"
                    R"("f":{"dtype":"F32","shape":[],"data_offsets":[0,4]},)"
                    R"("q":{"dtype":"F4","shape":[2],"data_offsets":[5,6]}}      )",
                    "\0\0\xc0\x3f\xfe\xf2"s));
}

TEST(Safetensors, ReadsBackEveryTypeInOrderWithoutCopying) {
  Safetensors written{{{"empty", ramp({0, 3})}}, {{"größe", "2"}}};
  for (int number = 1; number <= static_cast<int>(DType::int2); ++number)
    if (const DType dtype = dtype_numbered(number); safetensors_can_hold(Tensor(dtype, {2, 3})))
      written.tensors.emplace_back(std::string(name_of(dtype)), ramp({2, 3}).cast(dtype));
  EXPECT_EQ(written.tensors.size(), 1 + 20);

  const Scratch scratch;
  write_safetensors(scratch.path("a"), written);
  const Bytes file = map_file(scratch.path("a"));
  const Safetensors read = read_safetensors(file);
  EXPECT_TRUE(read.tensors == written.tensors);
  EXPECT_EQ(read.metadata, written.metadata);
  for (const auto& [name, tensor] : read.tensors) {
    const char* start = tensor.data<char>();
    EXPECT_EQ(start >= file.view.begin() && start <= file.view.end(), bits_of(tensor.dtype()) >= 8) << name;
  }
}

TEST(Safetensors, NamesWhatIsWrong) {
  const auto with_entry = [](const std::string& entry) { return file_of(R"({"w":{)" + entry + "}}", "12345678"); };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"not a tensor file", "not in the safetensors format"},
      {file_of("{}      ", "").substr(0, 10), "ends after 10 bytes, within its header of 8"},
      {file_of("{\"w\":", ""), "header is damaged"},
      {file_of(R"({"__metadata__":{"k":1}})", ""), "header is damaged"},
      {file_of(R"({"__metadata__":{},"__metadata__":{}})", ""), "twice"},
      {with_entry(R"("dtype":"F32","shape":[2])"), "tensor \"w\": the safetensors header is damaged"},
      {with_entry(R"("dtype":"F32","shape":[3],"data_offsets":[0,12])"), "lie at [0, 12], but the file has 8"},
      {with_entry(R"("dtype":"F32","shape":[3],"data_offsets":[0,8])"), "takes 12 bytes, but 8 are stored"},
      {with_entry(R"("dtype":"F32","shape":[0],"data_offsets":[8,0])"), "lie at [8, 0]"},
      {with_entry(R"("dtype":"F32","shape":[-1,-2],"data_offsets":[0,8])"), "negative"},
      {with_entry(R"("dtype":"U8","shape":[4294967296,4294967296],"data_offsets":[0,0])"), "tensor \"w\""},
      {with_entry(R"("dtype":"F6_E2M3","shape":[4],"data_offsets":[0,3])"), "\"F6_E2M3\" is not supported"},
  };
  for (const auto& [bytes, message] : cases)
    EXPECT_THAT(error_of([&] { read_safetensors(Bytes::owning(bytes)); }), HasSubstr(message));

  const Scratch scratch;
  const auto writing = [&](const Safetensors& contents) {
    return error_of([&] { write_safetensors(scratch.path("a"), contents); });
  };
  EXPECT_THAT(writing({{{"s", Tensor(DType::string, {1})}}}), HasSubstr("cannot hold \"s\", which is string[1]"));
  EXPECT_THAT(writing({{{"a", ramp({1})}, {"a", ramp({1})}}}), HasSubstr("\"a\" is taken"));
  EXPECT_THAT(writing({{{"\xff", ramp({1})}}}), HasSubstr("not UTF-8"));
}

}  // namespace
}  // namespace nncv::test
