#include "formats/nnp/container.h"

#include "formats/nnp/nnp.h"
#include "formats/nnp/schema.h"

namespace nncv::nnp {
namespace {

// A text graph begins with one of NNablaProtoBuf's fields, perhaps after comments.
bool is_text_graph(std::string_view bytes) {
  constexpr std::string_view blanks = " \t\r\n\xEF\xBB\xBF";
  const auto skip = [&](size_t count) { bytes.remove_prefix(std::min(count, bytes.size())); };
  for (skip(bytes.find_first_not_of(blanks)); bytes.starts_with('#'); skip(bytes.find_first_not_of(blanks)))
    skip(bytes.find('\n'));
  const std::string_view word = bytes.substr(0, bytes.find_first_of(" \t\r\n:{<"));
  constexpr auto fields = std::to_array<std::string_view>({"version", "global_config", "training_config", "network",
                                                           "parameter", "dataset", "optimizer", "monitor", "executor"});
  return std::ranges::contains(fields, word);
}

// By the tags of `parameter` and `network`.
bool is_binary_message(std::string_view bytes) {
  return bytes.starts_with("\xC2\x0C") || bytes.starts_with("\xA2\x06");
}

void add_parameters(Container& container, const Parameters& more) {
  container.parameters = concat(std::move(container.parameters), more);
}

void add_text(Container& container, std::string_view bytes, const std::string& file) {
  Message document = parse_text(bytes, file);
  container.warnings = concat(container.warnings, unknown_fields(document));
  add_parameters(container, read_inline(document));
  document.erase("parameter");
  std::ranges::move(document.fields, std::back_inserter(container.document.fields));
}

void add_archive(Container& container, const Bytes& bytes) {
  bool is_nnp = false;
  for (ZipMember& member : read_zip(bytes)) {
    if (member.name.starts_with("__MACOSX/")) continue;  // Finder's notes on each member have its extension too.
    const Path extension = Path(member.name).extension();
    const std::string_view contents = member.bytes.view;
    if (extension == ".nntxt" || extension == ".prototxt") {
      add_text(container, contents, member.name);
    } else if (extension == ".h5") {
      add_parameters(container, read_hdf5(contents, member.name));
    } else if (extension == ".protobuf") {
      add_parameters(container, read_protobuf(contents, member.name));
    } else {
      if (member.name != "nnp_version.txt") container.other_members.push_back(std::move(member));
      continue;
    }
    is_nnp = true;
  }
  if (!is_nnp)
    fail(code::unknown_format, "the file is no model, but a zip archive with none of an NNP's members: it holds {}",
         first(mapped(container.other_members, &ZipMember::name), 5));
}

Container read_file(const Bytes& bytes, const Path& path) {
  Container container;
  const std::string file = path.filename();
  if (is_zip(bytes.view))
    add_archive(container, bytes);
  else if (is_hdf5(bytes.view))
    container.parameters = read_hdf5(bytes.view, file);
  else if (is_text_graph(bytes.view))
    add_text(container, bytes.view, file);
  else
    container.parameters = read_protobuf(bytes.view, file);
  return container;
}

Path parameters_beside(const Path& graph) {
  std::vector candidates = {Path(graph).replace_extension("h5"), Path(graph).replace_extension("protobuf")};
  std::erase_if(candidates, [](const Path& candidate) { return !std::filesystem::exists(candidate); });
  if (candidates.size() > 1)
    fail(code::usage, "both {} and {} may hold the parameters; pick one with --params", candidates[0].string(),
         candidates[1].string());
  return candidates.empty() ? Path() : candidates[0];
}

std::string text_of(const Container& container, bool with_parameters) {
  const std::string graph = print_text(container.document);
  return with_parameters ? graph + print_text({write_inline(container.parameters)}) : graph;
}

std::string binary_of(const Parameters& parameters, const std::string& format) {
  return format == "h5" ? write_hdf5(parameters) : write_protobuf(parameters);
}

// Every build of nnabla reads protobuf, but that holds only float32, and at most 2 GB.
std::string usual_format(const Parameters& parameters) {
  constexpr int64_t most_bytes = 2'000'000'000;
  int64_t bytes = 0;
  for (const Parameter& parameter : parameters) {
    bytes += parameter.tensor.byte_count();
    if (parameter.tensor.dtype() != DType::float32 || bytes > most_bytes) return "h5";
  }
  return "protobuf";
}

}  // namespace

bool recognizes(std::string_view bytes) {
  return is_zip(bytes) || is_hdf5(bytes) || is_text_graph(bytes) || is_binary_message(bytes);
}

Container read_container(const Bytes& bytes, const Path& path, const Path& params) {
  if (is_binary_message(bytes.view) && holds_binary_network(bytes.view))
    fail(code::unsupported,
         "a network in binary form is not supported, because nnabla's releases number its fields "
         "differently; save it as .nnp or .nntxt");
  Container container = read_file(bytes, path);
  const bool looks_beside = params.empty() && container.parameters.empty() && is_text_graph(bytes.view);
  if (const Path more = looks_beside ? parameters_beside(path) : params; !more.empty()) {
    const Parameters parameters = read_file(map_file(more), more).parameters;
    add_parameters(container, parameters);
    for (const Parameter& parameter : parameters)
      if (!looks_beside) container.given.insert(parameter.name);
  }
  return container;
}

void write_archive(const Container& container, const Path& path, std::string format) {
  if (format.empty()) format = usual_format(container.parameters);
  std::vector<ZipMember> members = {{"nnp_version.txt", Bytes::owning("0.1\n")},
                                    {"network.nntxt", Bytes::owning(text_of(container, format == "text"))}};
  if (format != "text")
    members.emplace_back("parameter." + format, Bytes::owning(binary_of(container.parameters, format)));
  write_zip(path, concat(members, container.other_members));
}

void write_loose_files(const Container& container, const Path& path, const std::string& format) {
  const bool is_inline = format.empty() || format == "text";
  write_file(path, {text_of(container, is_inline)});
  if (!is_inline && !container.parameters.empty())
    write_file(Path(path).replace_extension(format), {binary_of(container.parameters, format)});
}

}  // namespace nncv::nnp
