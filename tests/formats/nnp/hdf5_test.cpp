#include <hdf5.h>

#include "formats/nnp/parameters.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

/// The bytes of a file with a user block of this size and the dataset "w", which is filled by `fill`.
std::string file_with(hsize_t user_block, H5Z_filter_t filter, const std::function<void(hid_t, hid_t)>& fill) {
  const Scratch scratch;
  const hsize_t count = 2;
  const hid_t of_file = H5Pcreate(H5P_FILE_CREATE), of_dataset = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_userblock(of_file, user_block);
  H5Pset_chunk(of_dataset, 1, &count);
  H5Pset_filter(of_dataset, filter, H5Z_FLAG_OPTIONAL, 0, nullptr);
  const hid_t file = H5Fcreate(scratch.path("p.h5").c_str(), H5F_ACC_TRUNC, of_file, H5P_DEFAULT);
  const hid_t space = H5Screate_simple(1, &count, nullptr);
  const hid_t dataset = H5Dcreate2(file, "w", H5T_IEEE_F32LE, space, H5P_DEFAULT, of_dataset, H5P_DEFAULT);
  fill(file, dataset);
  for (const hid_t id : {dataset, space, of_dataset, of_file, file}) H5Idec_ref(id);
  return std::string(map_file(scratch.path("p.h5")).view);
}

TEST(Hdf5, TakesAUserBlockAndEveryNameOfADataset) {
  const std::string bytes = file_with(2048, H5Z_FILTER_SHUFFLE, [](hid_t file, hid_t dataset) {
    H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, ramp({2}).data<float>());
    H5Lcreate_hard(file, "w", file, "tied", H5P_DEFAULT, H5P_DEFAULT);
  });
  const nnp::Parameters parameters = nnp::read_hdf5(bytes, "p.h5");
  EXPECT_EQ(mapped(parameters, &nnp::Parameter::name), (Texts{"tied", "w"}));
  EXPECT_EQ(mapped(parameters, &nnp::Parameter::tensor), std::vector(2, ramp({2})));
}

TEST(Hdf5, NamesAFilterThatItLacks) {
  constexpr H5Z_filter_t lzf = 32000;
  const std::string bytes = file_with(0, lzf, [](hid_t, hid_t dataset) {
    const hsize_t start = 0;
    H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, &start, 5, "abcde");
  });
  EXPECT_THAT(error_of([&] { nnp::read_hdf5(bytes, "p.h5"); }), HasSubstr("needs the HDF5 filter 32000"));
}

}  // namespace
}  // namespace nncv::test
