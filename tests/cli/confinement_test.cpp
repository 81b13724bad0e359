// A model reaches no file outside its folder, and no network. ONNX's external data has its tests with that format.
#include <arpa/inet.h>
#include <hdf5.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "formats/io/zip.h"
#include "tests/formats/nnp/network_text.h"
#include "tests/formats/paddle/programs.h"
#include "tests/support/process.h"

namespace nncv::test {
namespace {

namespace fs = std::filesystem;

std::string program_with_weight(const std::string& name) {
  return PaddleProgram{{}, {{{"relu", "X=" + name, "Out=y"}}}, {"y"}, {{name, Ints{2}}}}.bytes();
}

TEST(Confinement, APaddleVariableIsReadOnlyFromTheModelsFolders) {
  const Scratch scratch;
  const std::string outside = scratch.write("outside/w", tensor_stream(floats({2}, {7, 8})));
  const auto running = [&](const std::string& name, const Texts& flags = {}) {
    const Outcome outcome = nncv(concat({"run", scratch.write("inner/__model__", program_with_weight(name))}, flags));
    return outcome.out + outcome.err;
  };
  EXPECT_THAT(running("../outside/w"), HasSubstr("lies outside its folder"));
  EXPECT_THAT(running(outside), HasSubstr("lies outside its folder"));
  fs::create_symlink(outside, scratch.path("inner/file"));
  fs::create_symlink("../outside", scratch.path("inner/folder"));
  for (const std::string name : {"file", "folder/w"}) {
    EXPECT_THAT(running(name), HasSubstr("leads out of the model's folder"));
    EXPECT_THAT(running(name, {"--params", scratch.path("inner")}), HasSubstr("leads out of the model's folder"));
  }
  EXPECT_THAT(running("w", {"--params", scratch.path("outside")}), HasSubstr("[7, 8]"));

  // As in a model hub's cache.
  fs::create_directory(scratch.path("links"));
  fs::create_symlink(scratch.write("outside/1f2e", program_with_weight("w")), scratch.path("links/__model__"));
  fs::create_symlink(outside, scratch.path("links/w"));
  EXPECT_THAT(nncv({"run", scratch.path("links")}).out, HasSubstr("[7, 8]"));
}

TEST(Confinement, NoNameOfAMemberWeightOrOutputBecomesAPath) {
  const Scratch scratch;
  NetworkText net;
  net.input("x", {1, 20}).parameter("../weight", ramp({1, 20})).call("Add2", {"x", "../weight"}, {"../result"});
  write_zip(scratch.path("in.nnp"), {{"../network.nntxt", Bytes::owning(net.output("../result").text())},
                                     {"../member", Bytes::owning("text")},
                                     {scratch.path("absolute"), Bytes::owning("text")}});
  const Path folder = scratch.path("a/b");
  fs::create_directories(folder);
  const auto in_folder = [&](const Texts& arguments) {
    return Process(arguments, [&] { std::ignore = chdir(folder.c_str()); }).wait().status;
  };
  for (const std::string name : {"1.onnx", "2.nnp", "3.nntxt", "4.pdmodel", "5.json", "6.nncv", "7.c"})
    EXPECT_EQ(in_folder({"convert", scratch.path("in.nnp"), name, "--no-verify"}), 0) << name;
  for (const std::string name : {"8.npz", "9.safetensors", "10.csv", "./"})
    EXPECT_EQ(in_folder({"run", scratch.path("in.nnp"), "--random", "-o", name}), 0) << name;

  for (const auto& [name, bytes] : contents_of(scratch.path("")))
    EXPECT_THAT(name, testing::MatchesRegex(R"(in\.nnp|a|a/b|a/b/([0-9]+|output_0)\.[a-z]+)"));
}

TEST(Confinement, ALinkWhereAFileOfTheResultGoesIsNotFollowed) {
  const Scratch scratch, outside;
  for (const std::string name : {"output_0.pb", "out.pdiparams"})
    fs::create_symlink(outside.write(name, "precious"), scratch.path(name));
  const auto before = contents_of(outside.path(""));
  EXPECT_EQ(nncv({"run", testdata("digits.onnx"), "--random", "-o", scratch.path("")}).status, 0);
  EXPECT_EQ(nncv({"convert", testdata("digits.onnx"), scratch.path("out.pdmodel")}).status, 2);
  EXPECT_EQ(contents_of(outside.path("")), before);
  EXPECT_FALSE(fs::is_symlink(scratch.path("output_0.pb")));
}

/// Makes an HDF5 file, in which `add` may make the dataset "w" with these properties.
std::string hdf5_file(const std::string& path,
                      const std::function<bool(hid_t file, hid_t creation, hid_t space)>& add) {
  const hsize_t count = 2;
  const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT),
              creation = H5Pcreate(H5P_DATASET_CREATE), space = H5Screate_simple(1, &count, nullptr);
  if (add(file, creation, space))
    H5Dclose(H5Dcreate2(file, "w", H5T_IEEE_F32LE, space, H5P_DEFAULT, creation, H5P_DEFAULT));
  for (const hid_t id : {space, creation, file}) H5Idec_ref(id);
  return path;
}

TEST(Confinement, AnHdf5FileTakesNoValuesFromAnother) {
  const Scratch scratch;
  const std::string raw = scratch.write("raw", ramp({2}).bytes());
  const std::string other = hdf5_file(scratch.path("other.h5"), [](hid_t, hid_t, hid_t) { return true; });
  const std::string network = scratch.write(
      "net.nntxt", NetworkText().variable("w", {2}, "Parameter").call("ReLU", {"w"}, {"y"}).output("y").text());
  const auto problem = [&](const std::function<bool(hid_t, hid_t, hid_t)>& add) {
    return nncv({"run", network, "--params", hdf5_file(scratch.path("given.h5"), add)}).err;
  };
  EXPECT_EQ(nncv({"run", network, "--params", other}).status, 0);
  EXPECT_THAT(problem([&](hid_t, hid_t creation, hid_t) { return H5Pset_external(creation, raw.c_str(), 0, 8) >= 0; }),
              HasSubstr("keeps its values in another file"));
  EXPECT_THAT(problem([&](hid_t, hid_t creation, hid_t space) {
                return H5Pset_virtual(creation, space, other.c_str(), "w", space) >= 0;
              }),
              HasSubstr("keeps its values in another file"));
  EXPECT_THAT(problem([&](hid_t file, hid_t, hid_t) {
                return H5Lcreate_external(other.c_str(), "w", file, "w", H5P_DEFAULT, H5P_DEFAULT) < 0;
              }),
              HasSubstr("no value is stored for the parameter \"w\""));
}

/// Holds a port on this machine, so that a model can store an address that is the test's own.
class OwnPort {
 public:
  OwnPort() {
    sockaddr_in place{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof place;
    EXPECT_EQ(bind(socket_, reinterpret_cast<sockaddr*>(&place), size), 0);
    getsockname(socket_, reinterpret_cast<sockaddr*>(&place), &size);
    address = fmt::format("127.0.0.1:{}", ntohs(place.sin_port));
  }
  OwnPort(const OwnPort&) = delete;
  OwnPort& operator=(const OwnPort&) = delete;
  ~OwnPort() { close(socket_); }

  std::string address;

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
};

TEST(Confinement, OnlyRunningAProgramWithAnEndpointOpensASocket) {
  const Scratch scratch;
  const OwnPort port;
  const std::vector<PaddleOp> ops = {{"send", "X=x", "", {{"endpoints", port.address}}},
                                     {"recv", "", "Out=y", {{"endpoints", port.address}}}};
  const std::string client =
      scratch.write("client.pdmodel", PaddleProgram{{{"x", Ints{1}}}, {ops}, {"y"}, {}, {{"y", Ints{1}}}}.bytes());
  const auto status_of = [](const Texts& arguments) {
    return Process(arguments, intercepting(SYS_socket)).wait().status;
  };

  for (const std::string& model : {client, testdata("digits.nnp")}) {
    for (const Texts& command : std::vector<Texts>{{"info", model},
                                                   {"check", model, "--run"},
                                                   {"dump", model, "--core"},
                                                   {"diff", model, model},
                                                   {"convert", model, scratch.path("out.pdmodel")}})
      EXPECT_EQ(status_of(command), model == client && command[0] == "check" ? 3 : 0) << command[0] << " " << model;
  }
  EXPECT_EQ(status_of({"run", testdata("digits.nnp"), "--random"}), 0);
  EXPECT_EQ(status_of({"run", client, "--random"}), 2);
  EXPECT_THAT(status_of({"bench", client}), testing::AnyOf(2, 3));
  if (exists(fs::canonical("/proc/self/exe").parent_path() / "../lib/nncv/rpc.so")) {
    EXPECT_EQ(status_of({"run", client, "--random", "--endpoint", port.address, "--timeout", "1"}), -SIGSYS);
  }
}

}  // namespace
}  // namespace nncv::test
