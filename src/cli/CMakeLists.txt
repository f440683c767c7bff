find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main.cpp$")
histo_library(histo_cli SOURCES ${sources} PRIVATE histo_bench histo_job histo_gpu CLI11::CLI11)
set_source_files_properties(cli.cpp PROPERTIES COMPILE_DEFINITIONS HISTO_VERSION="${PROJECT_VERSION}")
# Parsing flags takes no time worth optimising, and CLI11 compiles three times faster this way.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
