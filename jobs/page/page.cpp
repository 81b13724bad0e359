#include "jobs/page/page.h"

#include <boost/algorithm/string/replace.hpp>

#include "formats/io/staging.h"
#include "jobs/page/facts.h"

namespace nncv::page {
namespace {

constexpr std::string_view frame =
#include "jobs/page/page.html.inc"
    ;
constexpr std::string_view style =
#include "jobs/page/page.css.inc"
    ;
const std::string_view layout_library =
#include "dagre.js.inc"
    ;
constexpr std::array<std::string_view, 3> scripts = {
#include "jobs/page/model.js.inc"
    ,
#include "jobs/page/picture.js.inc"
    ,
#include "jobs/page/page.js.inc"
};

void expect_layout_library() {
  if (layout_library.empty()) fail(code::unsupported, "this nncv was built without dagre.js, which a page needs");
}

}  // namespace

std::string html_of(const Model& model, const std::optional<Measure>& measure) {
  expect_layout_library();
  // With no "<" in it, no name can end the element that holds the facts.
  const std::string facts = boost::replace_all_copy(
      facts_of(model, measure).dump(-1, ' ', true, Json::error_handler_t::replace), "<", "\\u003c");
  return fmt::format(fmt::runtime(frame), fmt::arg("style", style), fmt::arg("facts", facts),
                     fmt::arg("library", layout_library), fmt::arg("script", fmt::join(scripts, "\n")));
}

void check_target(const Path& path) {
  if (path.empty()) return;
  if (path.extension() != ".html") fail(code::usage, "--html writes a file whose name ends in .html");
  expect_layout_library();
  const Staging can_be_written(path);
}

void write(const Path& path, const Model& model, const Measure& measure) {
  for (const std::string& file : model.files) protect_input(file, path);
  const Staging staging(path);
  write_file(staging.path(), {html_of(model, measure)});
  staging.commit();
}

}  // namespace nncv::page
