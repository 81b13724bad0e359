// Makes the manual pages and the shells' completions from the commands' own flags, so that they cannot go stale.
#pragma once

#include "cli/command.h"

namespace nncv::manual {

using cli::Flag;
using cli::Flags;

/// What a command says about itself.
struct Usage {
  cli::Command::Help help;
  /// With --help, in the order of their topics.
  Flags options;
  Flags arguments;
};
using Usages = std::vector<Usage>;

/// These fill in a page's placeholders, such as @OPTIONS@.
std::string overview_page(const std::string& form, const Usage& program, const Usages& commands);
std::string command_page(const std::string& form, const Usage& command);

std::string bash_completions(const Usage& program, const Usages& commands);
std::string zsh_completions(const Usage& program, const Usages& commands);
std::string fish_completions(const Usage& program, const Usages& commands);

/// Replaces each key with its text, in the order given.
std::string substituted(std::string text, const std::vector<std::pair<std::string, std::string>>& replacements);

}  // namespace nncv::manual
