find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)
find_library(HISTO_ZOPFLI_LIBRARY zopfli REQUIRED)

histo_library(histo_test_support
  SOURCES decoders.cpp deflate_maker.cpp fake_device.cpp host_stages.cpp jpeg_maker.cpp png_maker.cpp tiff_maker.cpp
  PUBLIC histo_codec histo_device PNG::PNG
  PRIVATE JPEG::JPEG TIFF::TIFF ${HISTO_DEFLATE_LIBRARY} ${HISTO_ZOPFLI_LIBRARY})

# One list of cases for every back end. Each test program instantiates it for its own.
add_library(histo_route_cases OBJECT
  array_cases.cpp breakdown_cases.cpp file_cases.cpp layer_cases.cpp like_the_cpu.cpp mask_cases.cpp pixel_cases.cpp
  png_tiff_cases.cpp validity_cases.cpp)
target_link_libraries(histo_route_cases PUBLIC histo_analysis histo_pipeline histo_test_support GTest::gtest)
