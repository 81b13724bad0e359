#include <onnx/onnx_pb.h>

#include "converters/model_files.h"
#include "formats/onnx/schema.h"
#include "jobs/convert.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

namespace fs = std::filesystem;

::onnx::ModelProto parsed(std::string_view bytes) {
  ::onnx::ModelProto message;
  EXPECT_TRUE(message.ParseFromString(bytes));
  return message;
}

::onnx::ModelProto rewritten(const ::onnx::ModelProto& message) {
  const Scratch scratch;
  jobs::convert({}, scratch.write("in.onnx", message.SerializeAsString()), {}, scratch.path("out.onnx"), {}, {});
  EXPECT_EQ(onnx::full_check(scratch.path("out.onnx")), std::nullopt);
  return parsed(map_file(scratch.path("out.onnx")).view);
}

Texts dims_of(const ::onnx::ValueInfoProto& info) {
  return mapped(info.type().tensor_type().shape().dim(), [](const auto& dim) {
    return dim.has_dim_value() ? fmt::to_string(dim.dim_value()) : dim.dim_param();
  });
}

TEST(OnnxFile, AnUntidyOneLoadsWithWarningsAndIsWrittenClean) {
  const std::string bytes = onnx_bytes(R"((float[-1,3] x) => (float[size,4] y, float[size] z) <int64[1] flat = {-1}> {
    y = Neg(a)
    a = Relu(x)
    z = Reshape(a, flat)
  })");
  const Scratch scratch;
  EXPECT_THAT(findings(read_model(scratch.write("in.onnx", bytes))),
              AllOf(HasSubstr("[unsorted-nodes]"), HasSubstr("\"x\" with a size of -1"),
                    HasSubstr("declares \"y\" as float32[size, 4], but it is float32[N, 3]"),
                    HasSubstr("one symbol size stands for 3*N in \"z\" and for N in \"y\""), Not(HasSubstr("error"))));
  const auto graph = rewritten(parsed(bytes)).graph();
  EXPECT_EQ(graph.node(0).op_type(), "Relu");
  EXPECT_EQ(dims_of(graph.input(0)), (Texts{"N", "3"}));
  EXPECT_EQ(dims_of(graph.output(0)), (Texts{"N", "3"}));
  EXPECT_EQ(dims_of(graph.output(1)), Texts{"3*N"});
}

TEST(OnnxFile, AnInnerNameThatShadowsAnOuterOneIsRenamed) {
  const std::string text = R"((bool c, float[2] x) => (float[2] y) {
    a = Neg(x)
    b = If(c) <then_branch = t () => (float[2] a) { a = Abs(x) }, else_branch = e () => (float[2] r) { r = Identity(a) }>
    y = Add(a, b)
  })";
  EXPECT_THAT(findings(onnx_model(text)), HasSubstr("warning: Abs \"a\": \"a\" hides a value of an outer graph"));
  EXPECT_EQ(run(onnx_model(text), {Tensor::scalar(DType::boolean, 1), floats({2}, {-1, 2})})[0].tensor(),
            floats({2}, {2, 0}));
  EXPECT_NE(rewritten(parsed(onnx_bytes(text))).graph().node(1).attribute(0).g().node(0).output(0), "a");
}

TEST(OnnxFile, KeepsNamesMetadataAndUnknownOps) {
  auto message = parsed(onnx_bytes(
      R"(<ir_version: 8, opset_import: ["": 17, "acme": 1], producer_name: "maker", metadata_props: ["key": "value"]>
  main (float["batch.size",2] x) => (float["out.size",2] y, float[7] z) <float[1] spare = {3}> {
    [first] y = Relu(x)
    z = acme.Secret<level = 3, label = "top">(y)
  })"));
  message.mutable_graph()->mutable_node(0)->set_doc_string("why");
  message.mutable_graph()->mutable_input(0)->set_doc_string("pixels");
  const auto written = rewritten(message);
  EXPECT_EQ(written.producer_name(), "maker");
  EXPECT_EQ(written.metadata_props(0).value(), "value");
  EXPECT_EQ(written.graph().initializer(0).name(), "spare");
  EXPECT_EQ(written.graph().node(0).name() + written.graph().node(0).doc_string(), "firstwhy");
  EXPECT_EQ(written.graph().node(1).SerializeAsString(), message.graph().node(1).SerializeAsString());
  EXPECT_EQ(written.graph().input(0).SerializeAsString(), message.graph().input(0).SerializeAsString());
  EXPECT_EQ(dims_of(written.graph().output(0)), (Texts{"out.size", "2"}));
}

TEST(OnnxRead, HoldsASparseTensorsIndicesAgainstItsShapeAtOnce) {
  const auto reading = [](const std::string& indices) {
    auto message = parsed(onnx_bytes("() => (y) <float[1] w = {7}, " + indices + "> { y = Identity(w) }"));
    auto& graph = *message.mutable_graph();
    auto& sparse = *graph.add_sparse_initializer();
    *sparse.mutable_values() = graph.initializer(0);
    *sparse.mutable_indices() = graph.initializer(1);
    for (const int size : {2, 2}) sparse.add_dims(size);
    graph.clear_initializer();
    return read_model(Scratch().write("model.onnx", message.SerializeAsString()));
  };
  for (const std::string indices : {"int64[1] i = {2}", "int64[1,2] i = {1, 0}"})
    EXPECT_EQ(run(reading(indices), {})[0].tensor(), floats({2, 2}, {0, 0, 7, 0}));
  for (const std::string indices : {"int64[1] i = {4}", "int64[1] i = {-1}", "int64[1,2] i = {0, 2}"})
    EXPECT_THAT(error_of([&] { reading(indices); }), HasSubstr("outside its shape [2, 2]")) << indices;
}

std::string with_external_weight(const std::string& location, int64_t count = 2) {
  auto message = parsed(onnx_bytes("(float[1] x) => (y) { y = Add(x, w) }"));
  auto& weight = *message.mutable_graph()->add_initializer();
  weight.set_name("w");
  weight.set_data_type(::onnx::TensorProto::FLOAT);
  weight.add_dims(count);
  weight.set_data_location(::onnx::TensorProto::EXTERNAL);
  weight.add_external_data()->set_key("location");
  weight.mutable_external_data(0)->set_value(location);
  return message.SerializeAsString();
}

TEST(OnnxExternalData, MayLieBesideTheGivenOrTheResolvedPath) {
  const Scratch scratch;
  const auto result = [&](const std::string& name) {
    return run(read_model(scratch.path(name)), {floats({1}, {5})})[0].tensor();
  };
  scratch.write("blobs/model", with_external_weight("w.bin"));
  scratch.write("blobs/w.bin", ramp({2}).bytes());
  fs::create_directory(scratch.path("links"));
  fs::create_symlink("../blobs/model", scratch.path("links/model.onnx"));
  EXPECT_EQ(result("links/model.onnx"), floats({2}, {5, 6}));

  fs::rename(scratch.path("blobs/w.bin"), scratch.path("blobs/1f2e"));
  fs::create_symlink("../blobs/1f2e", scratch.path("links/w.bin"));
  EXPECT_EQ(result("links/model.onnx"), floats({2}, {5, 6}));
}

TEST(OnnxExternalData, MayLieNowhereElse) {
  const Scratch scratch;
  const std::string outside = scratch.write("outside.bin", ramp({2}).bytes());
  const auto problem = [&](const std::string& location) {
    return error_of([&] { read_model(scratch.write("inner/model.onnx", with_external_weight(location))); });
  };
  EXPECT_THAT(problem("../outside.bin"), HasSubstr("lies outside its folder"));
  EXPECT_THAT(problem(outside), HasSubstr("lies outside its folder"));
  fs::create_symlink(outside, scratch.path("inner/link.bin"));
  EXPECT_THAT(problem("link.bin"), HasSubstr("leads out of the model's folder"));
}

TEST(OnnxExternalData, ThatIsMissingStillLeavesTheShapes) {
  const Scratch scratch;
  const std::string model = scratch.write("model.onnx", with_external_weight("gone.bin"));
  EXPECT_THAT(nncv({"info", model}).out, HasSubstr("y  float32[2]"));
  const Outcome outcome = nncv({"run", model, "--random"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("\"gone.bin\" is not beside the model"));
}

TEST(OnnxExternalData, OfAHugeModelIsNotReadToCheckIt) {
  const Scratch scratch;
  constexpr int64_t count = 10'000'000'000;  // Far more than memory holds, in a sparse file.
  fs::resize_file(scratch.write("w.bin", ""), count * 4);
  const std::string model = scratch.write("model.onnx", with_external_weight("w.bin", count));
  EXPECT_THAT(nncv({"info", model}).out, HasSubstr("parameters: 10000000000"));
  EXPECT_EQ(nncv({"check", model}).status, 0);
  EXPECT_THAT(nncv({"dump", model}).out, HasSubstr("weight w: float32[10000000000]"));
}

}  // namespace
}  // namespace nncv::test
