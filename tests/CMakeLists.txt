find_package(GTest REQUIRED)
include(GoogleTest)

# histo_test(NAME SOURCES file... LIBRARIES target...)
function(histo_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

# The folders mirror those of src.
file(GLOB_RECURSE lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(FILTER lists INCLUDE REGEX "/")
list(FILTER lists EXCLUDE REGEX "^library/")
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH area)
  add_subdirectory(${area})
endforeach()
