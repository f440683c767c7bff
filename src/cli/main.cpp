#include "cli/cli.hpp"

int main(int argc, char** argv) { return histo::run_cli(argc, argv); }
