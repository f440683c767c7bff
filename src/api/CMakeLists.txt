# libhisto holds every layer, and src/cli adds the commands. The program and the Python module only call into it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(histo_shared SHARED ${sources})
target_include_directories(histo_shared PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(histo_shared PUBLIC cxx_std_17)
# The linker keeps the first copy of a template that it meets, which must be a fully optimised one.
target_link_libraries(histo_shared PRIVATE
  -Wl,--whole-archive histo_count histo_core histo_io histo_codec histo_pipeline -Wl,--no-whole-archive
  histo_job histo_gpu)
target_link_options(histo_shared PRIVATE
  LINKER:--exclude-libs,ALL LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(histo_shared PROPERTIES
  OUTPUT_NAME histo EXPORT_NAME histo LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# A wheel holds no links, and python/ lays it out.
if(SKBUILD)
  return()
endif()

set_target_properties(histo_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/histo)
write_basic_package_version_file(histo-config-version.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS histo_shared EXPORT histo)
install(EXPORT histo NAMESPACE histo:: FILE histo-config.cmake DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/histo-config-version.cmake DESTINATION ${package_folder})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/histo TYPE INCLUDE)
