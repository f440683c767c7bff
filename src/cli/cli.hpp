#pragma once

namespace histo {

// The whole program: returns its exit code and throws nothing. While it runs, it handles Ctrl-C.
int run_cli(int argc, char** argv);

}  // namespace histo
