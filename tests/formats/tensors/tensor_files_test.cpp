#include "formats/tensors/tensor_files.h"

#include "formats/tensors/npy.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

using namespace std::string_literals;

Tensor from_npy(const std::string& header, const std::string& data) {
  return read_npy(Bytes::owning("\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data));
}

TEST(Npy, ReadsColumnMajorAndBigEndianArrays) {
  EXPECT_EQ(from_npy("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3), }", "\1\2\3\4\5\6"),
            integers({2, 3}, {1, 3, 5, 2, 4, 6}, DType::uint8));
  EXPECT_EQ(from_npy("{'descr': '>i2', 'fortran_order': False, 'shape': (2,), }", "\1\2\xff\xfe"),
            integers({2}, {258, -2}, DType::int16));
  EXPECT_EQ(from_npy("{'descr': '>f4', 'fortran_order': False, 'shape': (), }", "\x3f\xc0\0\0"s), floats({}, {1.5}));
}

TEST(Npy, TakesAHeaderInAnySpelling) {
  for (const std::string header : {
           "{'descr':'<u1','shape':(2,3),'fortran_order':True }",
           R"({"shape" : ( 2L , 3L , ) , "fortran_order" : True , "descr" : "uint8"})",
           "{u'descr': u'B', # 'shape': (9,)\n\t'fortran_order':\nTrue, 'shape': (0x2, +3)}",
           "{'shape': (), 'descr': '''=u1''', 'fortran_order': True, 'shape': (2, 3)}",
       })
    EXPECT_EQ(from_npy(header, "\1\2\3\4\5\6"), integers({2, 3}, {1, 3, 5, 2, 4, 6}, DType::uint8)) << header;
}

TEST(Npy, NamesWhatIsWrong) {
  EXPECT_THAT(error_of([] { from_npy("{'descr': '<f4', 'fortran_order': False, 'shape': (9,), }", "1234"); }),
              HasSubstr("takes 36 bytes, but 4 are stored"));
  EXPECT_THAT(error_of([] { from_npy("{'descr': '|O', 'fortran_order': False, 'shape': (1,), }", ""); }),
              HasSubstr("Python objects"));
  EXPECT_THAT(error_of([] { from_npy("{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': ()}", ""); }),
              HasSubstr("named fields"));
  EXPECT_THAT(error_of([] { from_npy("{'descr': '<f4'", ""); }), HasSubstr("header is cut off or damaged"));
}

TEST(Npy, WritesWhatItReads) {
  for (const Tensor& tensor : {ramp({2, 3}), ramp({0}), ramp({}).cast(DType::boolean), ramp({3}).cast(DType::float16),
                               Tensor::of<std::string>(DType::string, {2}, {"größe", ""})}) {
    const std::string bytes = serialize_npy(tensor);
    EXPECT_EQ(read_npy(Bytes::owning(bytes)), tensor);
    EXPECT_EQ((bytes.find('\n') + 1) % 64, 0);
  }
  EXPECT_EQ(read_npy(Bytes::owning(serialize_npy(ramp({3}).cast(DType::bfloat16)))), ramp({3}));
}

TEST(TensorFiles, KeepNamesAndOrderInEachContainer) {
  const Scratch scratch;
  const Values values = {{"z/out:0", type_of(ramp({2}))}, {"a", type_of(ramp({1, 3}))}};
  for (const std::string name : {"out.npz", "folder/"}) {
    write_tensor_files(scratch.path(name), values, {ramp({2}), ramp({1, 3})});
    const std::vector<NamedDatum> read = read_tensor_files(scratch.path(name), values, "output");
    EXPECT_EQ(mapped(read, &NamedDatum::name), (Texts{"z/out:0", "a"}));
    EXPECT_EQ(read[1].datum.tensor(), ramp({1, 3}));
  }
  EXPECT_THAT(error_of([&] { write_tensor_files(scratch.path("out.npy"), values, {}); }),
              HasSubstr("there are 2 outputs"));
  EXPECT_EQ(scratch.files(), (Texts{"folder", "out.npz"}));
}

}  // namespace
}  // namespace nncv::test
