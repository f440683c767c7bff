#include "cli/entry.hpp"

#include "cli/cli.hpp"

int histo::detail::run_program(int argc, char** argv) { return run_cli(argc, argv); }
