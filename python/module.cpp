// The native half of `import nncv`. Options arrive as the command line's flags, so that each is declared only once.
#include <dlfcn.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <sstream>

#include "cli/common_flags.h"
#include "cli/reports.h"
#include "cli/version.h"
#include "jobs/loaded_model.h"
#include "python/arrays.h"

namespace nncv::python {
namespace {

using Arguments = std::vector<nb::bytes>;

Texts words_of(const Arguments& arguments) {
  return mapped(arguments, [](const nb::bytes& bytes) { return std::string(bytes.c_str(), bytes.size()); });
}

Context own_context() {
  static const Path plugins = [] {
    Dl_info module{};
    dladdr(reinterpret_cast<void*>(&own_context), &module);
    return std::filesystem::absolute(module.dli_fname).parent_path() / "lib" / "nncv";
  }();
  return {.plugins = plugins};
}

void raise_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type = nb::module_::import_("nncv._results").attr("Error");
    const nb::object diagnostics =
        nb::module_::import_("json").attr("loads")(cli::json_text(mapped(error.diagnostics, cli::diagnostic_json)));
    PyErr_SetObject(type.ptr(), type(diagnostics).ptr());
  }
}

void without_the_gil(const std::function<void()>& job) {
  const nb::gil_scoped_release release;
  throw_errors(errors_of(job));
}

/// What the command prints.
std::string call(const std::string& name, const Arguments& arguments) {
  std::ostringstream out, unheard;
  without_the_gil([&, words = words_of(arguments)] {
    const ContextScope scope(own_context());
    for (const auto& command : cli::all_commands()) {
      if (command->help().name != name) continue;
      Diagnostics reported;
      cli::parse(command->flags(), words);
      command->run({.out = out, .err = unheard, .reported = &reported});
      throw_errors(reported);
    }
  });
  return out.str();
}

struct Request {
  explicit Request(const Texts& words) {
    cli::parse(cli::joined({{cli::model_argument(path)}, cli::device_flags(device, model.context), model.flags()}),
               words);
    const ContextScope scope(own_context());
    model.context = cli::start_job(model);
  }

  Path path;
  cli::ModelFlags model;
  RunOptions device;
};

std::vector<Path> files_of(const Arguments& arguments) {
  std::vector<Path> files;
  without_the_gil([&, words = words_of(arguments)] {
    const Request request(words);
    const ContextScope scope(request.model.context);
    const Model model = load_only_model(request.path, request.model.loading);
    throw_errors(model.diagnostics);
    files = listed<Path>(model.files);
  });
  return files;
}

void load(LoadedModel* place, const Arguments& arguments) {
  without_the_gil([&, words = words_of(arguments)] {
    const Request request(words);
    new (place) LoadedModel(request.model.context, request.path, request.model.loading, request.device);
  });
}

nb::dict run(LoadedModel& loaded, const nb::tuple& in_order, const nb::dict& by_name) {
  const Values& inputs = loaded.model().graph.inputs;
  Borrower borrower;
  std::vector<NamedDatum> given, outputs;
  const auto give = [&](std::string name, nb::handle value, Values::const_iterator input) {
    given.emplace_back(std::move(name), borrower.datum_of(value, input < inputs.end() ? input->type() : Type()));
  };
  for (const nb::handle value : in_order) give("", value, inputs.begin() + std::min(given.size(), inputs.size()));
  for (const auto [key, value] : by_name) {
    const std::string name = bytes_of(key);
    give(name, value, std::ranges::find(inputs, name, &Value::name));
  }
  without_the_gil([&] { outputs = loaded.run(given); });

  nb::dict results;
  for (auto& [name, datum] : outputs) results[text_of(name)] = to_python(std::move(datum));
  return results;
}

}  // namespace
}  // namespace nncv::python

NB_MODULE(_native, module) {
  using namespace nncv;
  using namespace nncv::python;
  own_context();  // While the working directory is still that of the import.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_error);
  module.def("version", cli::version).def("call", call).def("files_of", files_of);
  nb::class_<LoadedModel>(module, "LoadedModel")
      .def("__init__", load)
      .def("run", run)
      .def("reset", &LoadedModel::reset, nb::call_guard<nb::gil_scoped_release>());
}
