#include <malloc.h>

#include <cstdlib>
#include <iostream>

#include "cli/command.h"
#include "cli/endings.h"

int main(int argc, char** argv) {
  // Merging the small blocks that a long graph frees all at once takes longer than merging each as it comes.
  mallopt(M_MXFAST, 0);
  nncv::cli::prepare_endings();
  const nncv::Status status = nncv::cli::main({argv + 1, argv + argc}, nncv::cli::Console::standard());
  // The libraries would spend as long on freeing their tables as a small model takes to run.
  std::cout.flush();
  std::quick_exit(static_cast<int>(status));
}
