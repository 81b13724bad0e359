#pragma once

#include <map>
#include <string>

namespace nncv::torch {

/// The functions of helpers.py, by their names. A file gets those that it calls.
const std::map<std::string, std::string>& helpers();

}  // namespace nncv::torch
