#include <cstdlib>
#include <iostream>

#include "cli/command.h"

int main(int argc, char** argv) {
  const nncv::Status status = nncv::cli::main({argv + 1, argv + argc}, nncv::cli::Console::standard());
  // The libraries would spend as long on freeing their tables as a small model takes to run.
  std::cout.flush();
  std::quick_exit(static_cast<int>(status));
}
