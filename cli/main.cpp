#include "cli/command.h"

int main(int argc, char** argv) {
  return static_cast<int>(nncv::cli::main({argv + 1, argv + argc}, nncv::cli::Console::standard()));
}
