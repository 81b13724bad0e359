// Parameters in HDF5: a dataset for each, whose path is its name.
#include <hdf5.h>

#include <mutex>

#include "formats/nnp/parameters.h"
#include "graph/base/limits.h"

namespace nncv::nnp {
namespace {

// Most builds of HDF5 take one thread at a time.
std::mutex library;

/// Owns an identifier of any kind.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id_); }
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

// As h5py stores NumPy's.
hid_t boolean_type() {
  static const hid_t type = [] {
    const hid_t made = H5Tenum_create(H5T_STD_I8LE);
    for (const int8_t value : {0, 1}) H5Tenum_insert(made, value == 0 ? "FALSE" : "TRUE", &value);
    return made;
  }();
  return type;
}

const std::map<DType, hid_t>& stored_types() {
  static const std::map<DType, hid_t> types = {
      {DType::float16, H5T_IEEE_F16LE}, {DType::float32, H5T_IEEE_F32LE}, {DType::float64, H5T_IEEE_F64LE},
      {DType::int8, H5T_STD_I8LE},      {DType::int16, H5T_STD_I16LE},    {DType::int32, H5T_STD_I32LE},
      {DType::int64, H5T_STD_I64LE},    {DType::uint8, H5T_STD_U8LE},     {DType::uint16, H5T_STD_U16LE},
      {DType::uint32, H5T_STD_U32LE},   {DType::uint64, H5T_STD_U64LE},   {DType::boolean, boolean_type()},
  };
  return types;
}

// Files are kept in memory, and faults are ours to word.
hid_t memory_access() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  // A file must not make HDF5 look for code to load.
  H5PLset_loading_state(0);
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_core(access, 1 << 20, false);
  return access;
}

std::optional<int64_t> read_attribute(hid_t dataset, const char* name) {
  const Handle attribute(H5Aopen(dataset, name, H5P_DEFAULT));
  int64_t value = 0;
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1) return std::nullopt;
  return H5Aread(attribute, H5T_NATIVE_INT64, &value) < 0 ? std::nullopt : std::optional(value);
}

std::optional<DType> dtype_of(hid_t dataset) {
  const Handle type(H5Tcopy(dataset));
  H5Tset_order(type, H5T_ORDER_LE);
  for (const auto& [dtype, stored] : stored_types())
    if (H5Tequal(type, stored) > 0) return dtype;
  return std::nullopt;
}

void expect_known_filters(hid_t creation, const std::string& dataset, std::string_view file) {
  for (int k = 0; k < H5Pget_nfilters(creation); ++k) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, k, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
    if (H5Zfilter_avail(filter) <= 0)
      fail(code::unsupported,
           "the dataset \"{}\" of {} needs the HDF5 filter {} \"{}\", which nncv lacks; save it uncompressed or with "
           "gzip",
           dataset, file, filter, name.data());
  }
}

/// `room` is what is left of the bytes that the file may unpack to.
Tensor read_dataset(hid_t dataset, const std::string& name, std::string_view file, double& room) {
  const auto dtype = dtype_of(dataset);
  if (!dtype) fail(code::wrong_weights, "the dataset \"{}\" of {} holds no numbers", name, file);
  // Even asking for the shape of a virtual dataset may open its sources.
  const Handle creation(H5Dget_create_plist(dataset));
  if (H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) != 0)
    fail(code::wrong_weights, "the dataset \"{}\" of {} keeps its values in another file", name, file);

  const Handle space(H5Dget_space(dataset));
  std::vector<hsize_t> dims(std::max(H5Sget_simple_extent_ndims(space), 0));
  H5Sget_simple_extent_dims(space, dims.data(), nullptr);
  room -= std::ranges::fold_left(dims, static_cast<double>(size_of(*dtype)), std::multiplies{});
  if (room < 0)
    fail(code::too_large, "with the dataset \"{}\" of shape {}, {} would unpack to more than {} times its own size",
         name, dims, file, limits::expansion);
  Tensor tensor(*dtype, {dims.begin(), dims.end()});
  if (H5Dread(dataset, stored_types().at(*dtype), H5S_ALL, H5S_ALL, H5P_DEFAULT, tensor.mutable_data<char>()) < 0) {
    expect_known_filters(creation, name, file);
    fail(code::damaged_file, "the dataset \"{}\" of {} is cut off or damaged", name, file);
  }
  return tensor;
}

/// Each is opened by its address, since a name could lead through a link into another file.
using Datasets = std::vector<std::pair<std::string, H5O_token_t>>;

// Parameters that are tied are one dataset under several names.
herr_t note_dataset(hid_t group, const char* name, const H5L_info2_t* link, void* datasets) {
  if (link->type != H5L_TYPE_HARD) return 0;
  const H5I_type_t kind = H5Iget_type(Handle(H5Oopen_by_token(group, link->u.token)));
  if (kind == H5I_DATASET) static_cast<Datasets*>(datasets)->emplace_back(name, link->u.token);
  return kind == H5I_BADID ? -1 : 0;
}

void write_attribute(hid_t dataset, const char* name, hid_t type, const void* value) {
  const Handle space(H5Screate(H5S_SCALAR));
  H5Awrite(Handle(H5Acreate2(dataset, name, type, space, H5P_DEFAULT, H5P_DEFAULT)), type, value);
}

void write_dataset(hid_t file, const Parameter& parameter, int32_t index) {
  const Tensor& tensor = parameter.tensor;
  const std::vector<hsize_t> dims(tensor.extents().begin(), tensor.extents().end());
  const Handle space(H5Screate_simple(static_cast<int>(dims.size()), dims.data(), nullptr));
  const Handle linking(H5Pcreate(H5P_LINK_CREATE)), creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_create_intermediate_group(linking, 1);
  H5Pset_obj_track_times(creation, false);

  const hid_t type = stored_types().at(tensor.dtype());
  const Handle dataset(H5Dcreate2(file, parameter.name.c_str(), type, space, linking, creation, H5P_DEFAULT));
  if (H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, tensor.data<char>()) < 0)
    fail(code::unsupported, "HDF5 cannot hold a parameter called \"{}\"; try --params-format protobuf", parameter.name);
  write_attribute(dataset, "need_grad", boolean_type(), &parameter.is_trained);
  write_attribute(dataset, "index", H5T_NATIVE_INT32, &index);
}

}  // namespace

// A user block of 512 bytes, or that doubled any number of times, may come before the signature.
bool is_hdf5(std::string_view bytes) {
  for (size_t start = 0; start < bytes.size(); start = std::max<size_t>(2 * start, 512))
    if (bytes.substr(start).starts_with("\x89HDF")) return true;
  return false;
}

Parameters read_hdf5(std::string_view bytes, std::string_view file) {
  if (!is_hdf5(bytes)) fail(code::damaged_file, "{} is no HDF5 file", file);
  const std::scoped_lock turn(library);
  const Handle access(memory_access());
  H5Pset_file_image(access, const_cast<char*>(bytes.data()), bytes.size());
  const Handle opened(H5Fopen("/dev/null/in-memory", H5F_ACC_RDONLY, access));
  Datasets datasets;
  if (H5Lvisit2(opened, H5_INDEX_NAME, H5_ITER_INC, note_dataset, &datasets) < 0)
    fail(code::damaged_file, "the HDF5 file {} is cut off or damaged", file);

  std::multimap<int64_t, Parameter> by_index;
  double room = limits::expansion * static_cast<double>(bytes.size());
  for (const auto& [name, address] : datasets) {
    const Handle dataset(H5Oopen_by_token(opened, address));
    const auto need_grad = read_attribute(dataset, "need_grad");
    if (!need_grad && name.ends_with("/t"))
      fail(code::wrong_weights, "{} holds a solver's state, not parameters: \"{}\" counts its steps", file, name);
    by_index.emplace(read_attribute(dataset, "index").value_or(0),
                     Parameter{name, read_dataset(dataset, name, file, room), need_grad != 0});
  }
  return mapped(by_index, [](const auto& entry) { return entry.second; });
}

std::string write_hdf5(const Parameters& parameters) {
  const std::scoped_lock turn(library);
  const Handle access(memory_access()), creation(H5Pcreate(H5P_FILE_CREATE));
  H5Pset_obj_track_times(creation, false);
  // The oldest layout, which the HDF5 inside every nnabla release reads.
  H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_V18);
  const Handle file(H5Fcreate("/dev/null/in-memory", H5F_ACC_TRUNC, creation, access));
  for (int32_t index = 0; index < std::ssize(parameters); ++index) write_dataset(file, parameters[index], index);

  H5Fflush(file, H5F_SCOPE_GLOBAL);
  std::string bytes(std::max<ssize_t>(H5Fget_file_image(file, nullptr, 0), 0), 0);
  if (H5Fget_file_image(file, bytes.data(), bytes.size()) < 0) fail(code::file_access, "cannot make the HDF5 file");
  return bytes;
}

}  // namespace nncv::nnp
