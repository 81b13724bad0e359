// An executor names the network that runs, and its inputs and outputs.
#pragma once

#include "formats/nnp/network.h"
#include "formats/options.h"

namespace nncv::nnp {

/// Makes the executor that the options ask for the document's first. For a network that has none, one is made that
/// takes what no function writes and gives what none reads.
void choose_executor(Message& document, const ReadOptions& options, Diagnostics& diagnostics);

/// Empty if there is none.
const Message& first_executor(const Message& document);

/// The network that an executor names.
const Message& network_of(const Message& document, const Message& executor);

/// An entry of an executor's `data_variable` or `output_variable`.
Field port_field(std::string list, const std::string& variable_name, const std::string& data_name);

/// Puts an executor before all others.
void add_first_executor(Message& document, Message executor);

}  // namespace nncv::nnp
