find_package(JPEG REQUIRED)

histo_library(histo_test_support
  SOURCES fake_device.cpp host_stages.cpp jpeg_maker.cpp decoders.cpp
  PUBLIC histo_codec histo_device
  PRIVATE JPEG::JPEG)

# One list of cases for every back end. Each test program instantiates it for its own.
add_library(histo_route_cases OBJECT file_cases.cpp pixel_cases.cpp)
target_link_libraries(histo_route_cases PUBLIC histo_pipeline histo_test_support GTest::gtest)
