find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(main|entry).cpp$")
histo_library(histo_cli SOURCES ${sources} PRIVATE histo_bench histo_job histo_gpu CLI11::CLI11)
target_compile_definitions(histo_cli PRIVATE HISTO_VERSION="${PROJECT_VERSION}")
# Parsing flags takes no time worth optimising, and CLI11 compiles three times faster this way.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)

target_sources(histo_shared PRIVATE entry.cpp)
target_link_libraries(histo_shared PRIVATE histo_cli)

add_executable(histo main.cpp)
target_link_libraries(histo PRIVATE histo_shared)

# python/ lays a wheel out.
if(SKBUILD)
  return()
endif()

file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
# One search path serves both trees. CMake pads one that it must rewrite with an empty entry, and the loader
# takes that for the current folder, which may be a stranger's dataset.
set_target_properties(histo PROPERTIES
  INSTALL_RPATH "$ORIGIN;$ORIGIN/${library_folder}" BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS histo)
