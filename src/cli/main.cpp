#include "api/private.hpp"

int main(int argc, char** argv) { return histo::detail::run_program(argc, argv, nullptr); }
