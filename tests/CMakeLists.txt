find_package(GTest REQUIRED)
include(GoogleTest)

# histo_test(NAME SOURCES file... LIBRARIES target...)
function(histo_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

foreach(area support core source codec jpeg device pipeline result bench gpu)
  add_subdirectory(${area})
endforeach()
