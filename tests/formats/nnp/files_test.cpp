#include "converters/model_files.h"
#include "formats/nnp/container.h"
#include "tests/formats/nnp/network_text.h"

namespace nncv::test {
namespace {

const Tensor weight = floats({2, 1}, {2, 3}), samples = floats({3, 2}, {1, 0, 0, 1, 1, 1});
const Tensor products = floats({3, 1}, {2, 3, 5});

// Its weight has no value.
NetworkText dense(const std::string& name = "net", const std::string& initializer = "") {
  NetworkText net(64, name);
  net.input("x", {-1, 2}).variable("fc/W", {2, 1}, "Parameter", initializer);
  return net.call("Affine", {"x", "fc/W"}, {"y"}, "base_axis: 1").output("y");
}

std::string archive(const Scratch& scratch, const std::vector<std::pair<std::string, std::string>>& members) {
  write_zip(scratch.path("in.nnp"),
            mapped(members, [](const auto& member) { return ZipMember{member.first, Bytes::owning(member.second)}; }));
  return scratch.path("in.nnp");
}

nnp::Container contents(const std::string& path) { return nnp::read_container(map_file(path), path, {}); }

TEST(NnpFiles, ParametersLoadFromEveryStorage) {
  const Scratch scratch;
  const std::vector<std::pair<std::string, std::string>> storages = {
      {"p.h5", nnp::write_hdf5({{"fc/W", weight}})},
      {"p.protobuf", nnp::write_protobuf({{"fc/W", weight}})},
      {"p.prototxt", nnp::print_text({nnp::write_inline({{"fc/W", weight}})})},
  };
  const std::string loose = scratch.write("net.nntxt", dense().text());
  for (const auto& [name, bytes] : storages) {
    const Model zipped = read_model(archive(scratch, {{name, bytes}, {"net.nntxt", dense().text()}}));
    EXPECT_EQ(output_type(zipped), "float32[N, 1]");
    EXPECT_TRUE(is_close(run(zipped, {samples})[0], products)) << name;
    EXPECT_TRUE(is_close(run(read_model(loose, {.params = scratch.write(name, bytes)}), {samples})[0], products))
        << name;
    EXPECT_THAT(nncv({"info", scratch.path(name)}).out, HasSubstr("fc/W  float32[2, 1]"));
  }
}

TEST(NnpFiles, Hdf5KeepsTypesOrderAndNeedGrad) {
  const nnp::Parameters written = {{"z/half", weight.cast(DType::float16), false},
                                   {"a/count", integers({}, {7}, DType::int32), true},
                                   {"mask", samples.cast(DType::boolean), false}};
  const auto summary = [](const nnp::Parameter& p) { return std::tuple(p.name, p.tensor, p.is_trained); };
  EXPECT_EQ(mapped(nnp::read_hdf5(nnp::write_hdf5(written), "p.h5"), summary), mapped(written, summary));
}

TEST(NnpFiles, TextIsReadAsPeopleSaveIt) {
  const std::string text =
      "\xEF\xBB\xBF# A comment\r\nshape: { dim:-1 dim: 3 }\r\nuri: \"C:\\\\a\" 'b'\r\n"
      "on: True, low: -inf; list: [1e-08, 2.5f] empty < > bases: [0x1F, -0X2, 010, 0]";
  const nnp::Message message = nnp::parse_text(nnp::print_text(nnp::parse_text(text, "a")), "b");
  EXPECT_EQ(message.message("shape").integers("dim"), (Ints{-1, 3}));
  EXPECT_EQ(message.text("uri"), "C:\\ab");
  EXPECT_EQ(message.integer("on"), 1);
  EXPECT_EQ(message.real("low"), -HUGE_VAL);
  EXPECT_EQ(message.reals("list"), (Reals{1e-8, 2.5}));
  EXPECT_TRUE(message.has("empty"));
  EXPECT_EQ(message.integers("bases"), (Ints{31, -2, 8, 0}));
}

TEST(NnpFiles, AMisspeltFieldDrawsAWarning) {
  const Scratch scratch;
  std::string text = dense().text();
  text.insert(text.rfind('}'), "no_image_normalisation: true");
  EXPECT_THAT(findings(read_model(scratch.write("net.nntxt", text))),
              HasSubstr("warning: nnabla's executor has no field \"no_image_normalisation\""));
}

TEST(NnpFiles, ACopyKeepsTheBytesOfAMembersName) {
  const Scratch scratch;
  const std::string shift_jis = "\x8c\x8b\x89\xca.csv";
  const std::string in = archive(
      scratch, {{"net.nntxt", dense().text()}, {"p.h5", nnp::write_hdf5({{"fc/W", weight}})}, {shift_jis, "1"}});
  ASSERT_EQ(nncv({"convert", in, scratch.path("out.nnp")}).status, 0);
  EXPECT_TRUE(map_file(scratch.path("out.nnp")).view.contains(shift_jis));
}

TEST(NnpFiles, BadMembersAreNamedWithTheCause) {
  const std::string graph = dense().text(), h5 = nnp::write_hdf5({{"fc/W", weight}});
  const std::vector<std::tuple<std::string, std::string, std::string, std::string>> cases = {
      {graph, "p.h5", h5.substr(0, 96), "p.h5 is cut off"},
      {graph, "p.h5", h5.substr(0, h5.size() - 4), "p.h5 is cut off"},
      {graph, "p.h5", "<html>", "p.h5 is no HDF5 file"},
      {graph, "p.protobuf", nnp::write_protobuf({{"fc/W", weight}}).substr(0, 9), "p.protobuf is cut off"},
      {graph, "p.h5", nnp::write_hdf5({{"fc/W", samples}}), "\"fc/W\" is stored with the shape [3, 2]"},
      {graph, "p.h5", nnp::write_hdf5({{"other", weight}}), "no value is stored for the parameter \"fc/W\""},
      {graph, "p.nntxt", "parameter { variable_name: 'fc/W' shape { dim: 2 } data: 1 }", "shape [2], but 1 values"},
      {graph.substr(0, graph.find("function")), "p.h5", h5, "net.nntxt is cut off"},
      {"network {\n name: }", "p.h5", h5, "net.nntxt, line 2: expected a value"},
      {dense("a").network() + dense("b").network(), "p.h5", h5, "pick one with --network"},
      {dense("a").network() + dense("b").executor(), "p.h5", h5, "runs the network \"b\""},
  };
  for (const auto& [text, name, bytes, message] : cases) {
    const Scratch scratch;
    const Outcome outcome =
        nncv({"convert", archive(scratch, {{"net.nntxt", text}, {name, bytes}}), scratch.path("o.onnx")});
    EXPECT_EQ(outcome.status, 1) << message;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(scratch.files(), Texts{"in.nnp"});
  }
  const Scratch scratch;
  EXPECT_THAT(nncv({"info", archive(scratch, {{"x.npy", "1"}})}).err, HasSubstr("none of an NNP's members"));
}

TEST(NnpFiles, MissingValuesAllowInfoAndInitializers) {
  const NetworkText net = dense("net", "initializer { type: 'Constant' multiplier: 2 }");
  const Scratch scratch;
  const std::string path = scratch.write("net.nntxt", net.text());
  EXPECT_EQ(nncv({"info", path}).status, 0);
  EXPECT_EQ(nncv({"run", path, "--random"}).status, 1);
  EXPECT_TRUE(is_close(run(net.model({.init_missing = true}), {samples})[0], floats({3, 1}, {2, 2, 4})));
}

TEST(NnpFiles, RandomInitializersHaveTheirSpread) {
  const std::vector<std::pair<std::string, double>> variances = {
      {"Normal", 1},
      {"Uniform", 1.0 / 3},
      {"NormalConvolutionHe", 2.0 / (20 * 9)},
      {"NormalConvolutionHeBackward", 2.0 / (50 * 9)},
      {"UniformConvolutionGlorot", 2.0 / ((20 * 9) + 50)},
      {"NormalAffineGlorot", 2.0 / (50 + (20 * 9))},
  };
  for (const auto& [type, variance] : variances) {
    NetworkText net;
    net.variable("w", {50, 20, 3, 3}, "Parameter", "initializer { type: '" + type + "' multiplier: 1 }");
    net.call("Mul2", {"w", "w"}, {"squares"}).call("ReduceMean", {"squares"}, {"y"}).output("y");
    EXPECT_NEAR(run(net.model({.init_missing = true}), {})[0].tensor().real(), variance, variance / 20) << type;
  }
}

TEST(NnpFiles, TheExecutorOrTheNetworkIsChosen) {
  NetworkText training(8, "train");
  training.input("x", {-1, 2}).variable("t", {-1, 2}, "Buffer").call("SquaredError", {"x", "t"}, {"loss"});
  const Scratch scratch;
  const std::string path =
      scratch.write("net.nntxt", training.network() + dense("a").stored("fc/W", weight).text() + dense("b").text());
  EXPECT_EQ(read_model(path).graph.name, "a");
  EXPECT_EQ(read_model(path).aliases.at("x_data"), "x");
  EXPECT_EQ(read_model(path, {.executor = "run_b"}).graph.name, "b");
  EXPECT_EQ(mapped(read_model(path, {.network = "train"}).graph.inputs, &Value::name), (Texts{"x", "t"}));
  EXPECT_THAT(nncv({"info", path}).out, AllOf(HasSubstr("network: train"), HasSubstr("executor: run_b")));
  EXPECT_EQ(nncv({"info", path, "--executor", "none"}).status, 2);

  ASSERT_EQ(nncv({"convert", path, scratch.path("b.nnp"), "--executor", "run_b"}).status, 0);
  EXPECT_EQ(read_model(scratch.path("b.nnp")).graph.name, "b");
}

TEST(NnpFiles, NnpToNnpKeepsEverything) {
  const std::string text = dense().text() + "optimizer { name: 'adam' network_name: 'net' solver { type: 'Adam' } }";
  const Scratch scratch;
  const std::string in = archive(scratch, {{"net.nntxt", text},
                                           {"p.h5", nnp::write_hdf5({{"fc/W", weight, false}, {"spare", samples}})},
                                           {"adam.optimizer", "state"}});
  const std::string out = scratch.path("out.nnp");
  for (const Texts& flags : {Texts{}, {"--params-format", "h5"}, {"--params-format", "text"}, {"--batch", "4"}}) {
    ASSERT_EQ(nncv(concat({"convert", in, out}, flags)).status, 0);
    const nnp::Container written = contents(out);
    EXPECT_THAT(nnp::print_text(written.document), HasSubstr(nnp::print_text(nnp::parse_text(dense().network(), ""))));
    EXPECT_EQ(written.document.message("optimizer").text("network_name"), "net");
    EXPECT_EQ(mapped(written.parameters, &nnp::Parameter::is_trained), (std::vector{false, true}));
    EXPECT_EQ(written.other_members.at(0).bytes.view, "state");
  }
  EXPECT_EQ(output_type(read_model(out)), "float32[4, 1]");
}

TEST(NnpFiles, ALooseGraphFindsTheParametersWrittenBesideIt) {
  const Scratch scratch;
  const std::string in = scratch.write("in.nntxt", dense().stored("fc/W", weight).text());
  ASSERT_EQ(nncv({"convert", in, scratch.path("out.nntxt"), "--params-format", "h5"}).status, 0);
  EXPECT_EQ(scratch.files(), (Texts{"in.nntxt", "out.h5", "out.nntxt"}));
  EXPECT_TRUE(is_close(run(read_model(scratch.path("out.nntxt")), {samples})[0], products));
}

TEST(NnpFiles, AnUnknownFunctionLoadsPrintsAndSaves) {
  NetworkText net;
  net.input("x", {-1, 2}).call("Novel", {"x"}, {"y"}, "size { dim: 2 } gain: 0.5 mode: 'odd' on: true").output("y");
  const Scratch scratch;
  const std::string in = scratch.write("in.nntxt", net.text()), out = scratch.path("out.nnp");
  EXPECT_EQ(nncv({"run", in, "--random"}).status, 3);
  ASSERT_EQ(nncv({"convert", in, out, "--dim", "N=3"}).status, 0);
  EXPECT_THAT(nncv({"dump", out}).out, HasSubstr("Novel(x, size=[2], gain=0.5, mode=\"odd\", on=1)"));
}

// Two layers of h = h * gain + x over three steps, with a gain for each layer.
TEST(NnpLoops, NestedLoopsUnroll) {
  const std::string layers = "repeat_id: 'R'", steps = "repeat_id: ['R', 'T']",
                    time = "repeat_id: 'T' length: 3 axis: 1";
  const std::vector<Texts> spellings = {{"g{R}", "g[0]", "g[1]"}, {"g", "g_R[0]", "g_R[1]"}, {"g", "g_R_0", "g_R_1"}};
  for (const Texts& names : spellings) {
    NetworkText net;
    net.to_network("repeat_info { id: 'R' times: 2 } repeat_info { id: 'T' times: 3 }").input("x", {-1, 3});
    net.variable("h0", {-1}, "Buffer")
        .to_executor("generator_variable { variable_name: 'h0' type: 'Constant' multiplier: 1 }");
    net.variable(names[0], {1}, "Parameter", layers)
        .stored(names[1], floats({1}, {2}))
        .stored(names[2], floats({1}, {-1}));
    net.call("RepeatStart", {"x", "states"}, {"layer"}, layers, layers)
        .call("RecurrentInput", {"layer"}, {"step"}, time, steps)
        .call("Delay", {"h", "h0"}, {"before"}, time, steps)
        .call("Add2", {"scaled", "step"}, {"h"}, "", steps)
        .call("Mul2", {"before", names[0]}, {"scaled"}, "", steps)
        .call("RecurrentOutput", {"h"}, {"states"}, time, layers)
        .call("RepeatEnd", {"states"}, {"y"}, layers)
        .output("y");
    EXPECT_EQ(output_type(net.model()), "float32[N, 3]");
    EXPECT_TRUE(is_close(run(net.model(), {floats({1, 3}, {1, 2, 3})})[0], floats({1, 3}, {2, 6, 13}))) << names[1];
  }
}

TEST(NnpLoops, ALoopWithoutEndIsRefused) {
  NetworkText net;
  net.to_network("repeat_info { id: 'R' times: 4000000000 }").input("x", {1});
  net.call("ReLU", {"x"}, {"y"}, "", "repeat_id: 'R'").output("x");
  EXPECT_THAT(error_of([&] { std::ignore = net.model(); }), HasSubstr("[too-large]"));
}

}  // namespace
}  // namespace nncv::test
