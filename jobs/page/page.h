// A model as one HTML file, to be explored offline.
#pragma once

#include "formats/io/files.h"
#include "graph/model.h"

namespace nncv::page {

/// What a command has measured of the nodes, to colour them by.
struct Measure {
  enum class Kind { milliseconds, error };
  Kind kind;
  std::vector<std::pair<Origin, double>> values = {};
  /// The node that the page opens at.
  std::optional<Origin> focus = {};
};

std::string html_of(const Model& model, const std::optional<Measure>& measure = {});

/// For the start of a job, so that it does not work in vain. An empty path asks for no page.
void check_target(const Path& path);
void write(const Path& path, const Model& model, const Measure& measure);

}  // namespace nncv::page
