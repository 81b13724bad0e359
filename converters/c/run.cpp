#include "converters/c/run.h"

#include <unistd.h>

#include "formats/io/process.h"

namespace nncv {
namespace {

Data run_program(const Path& program, const Graph& interface, const Data& inputs) {
  const Values& outputs = interface.outputs;
  const Path folder = program.parent_path();
  const Texts files = mapped(iota(0, std::ssize(inputs) + std::ssize(outputs)),
                             [&](int64_t k) { return (folder / fmt::to_string(k)).string(); });
  for (size_t k = 0; k < inputs.size(); ++k) {
    const Value& input = interface.inputs[k];
    if (const Type given = type_of(inputs[k].tensor()); given != input.type())
      fail(code::bad_input, "the C source takes \"{}\" as {}, but {} is given", input.name(), input.type(), given);
    write_file(files[k], {inputs[k].tensor().bytes()});
  }
  if (const auto failure = failure_of(concat({program}, files), folder / "log"))
    fail(code::bad_value, "the program fails: {}", *failure);
  return mapped(iota(0, std::ssize(outputs)), [&](int64_t k) -> Datum {
    const Bytes bytes = Bytes::owning(text_of(files[inputs.size() + k]));
    return Tensor::view(outputs[k].dtype(), outputs[k].extents(), bytes.view, bytes.owner);
  });
}

}  // namespace

std::expected<Executor, std::string> build_c_source(const Path& source, const Graph& interface, const Texts& flags) {
  const auto scratch = std::make_shared<Staging>(std::filesystem::temp_directory_path() / "nncv-program");
  const Path program = scratch->path(), folder = program.parent_path(), log = folder / "log";
  const auto build = [&](const Path& file, const Path& result) {
    return failure_of(concat({"cc", "-std=c99", "-O1", "-DNNCV_MAIN", "-x", "c", file, "-lm", "-o", result}, flags),
                      log);
  };
  // The least of programs tells the machine's fault from the source's.
  const auto obstacle = [=] {
    write_file(folder / "least.c", {"#include <math.h>\nint main(void) { return 0; }\n"});
    return build(folder / "least.c", folder / "least").or_else([&] { return failure_of({folder / "least"}, log); });
  };
  const auto failure = build(source, program);
  if (failure || access(program.c_str(), X_OK) != 0) {
    if (const auto reason = obstacle())
      return std::unexpected(fmt::format("there is no working C compiler ({})", *reason));
    fail(code::unsupported, "the result does not build; --no-verify writes it all the same: {}", failure.value_or(""));
  }
  return [scratch, interface](const Data& inputs) { return run_program(scratch->path(), interface, inputs); };
}

}  // namespace nncv
