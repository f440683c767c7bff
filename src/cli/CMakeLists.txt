find_package(CLI11 REQUIRED)

histo_library(histo_cli
  SOURCES
    analysis_commands.cpp
    bench_command.cpp
    cli.cpp
    command_line.cpp
    console.cpp
    count_command.cpp
    devices_command.cpp
    options.cpp
    progress_bar.cpp
    signals.cpp
    store_commands.cpp
    values.cpp
  PRIVATE histo_bench histo_job histo_gpu CLI11::CLI11)
set_source_files_properties(cli.cpp PROPERTIES COMPILE_DEFINITIONS HISTO_VERSION="${PROJECT_VERSION}")
# Parsing flags takes no time worth optimising, and CLI11 compiles three times faster this way.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
