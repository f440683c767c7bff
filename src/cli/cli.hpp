#pragma once

#include "cli/commands.hpp"

namespace histo {

// The whole program: returns its exit code and throws nothing. While it runs, it handles Ctrl-C.
int run_cli(int argc, char** argv);
// The same for a program of one command.
int run_program(int (*command)(cli::Arguments), int argc, char** argv);

}  // namespace histo
