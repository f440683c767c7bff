histo_test(histo_jpeg_test SOURCES jpeg_test.cpp multi_scan_test.cpp LIBRARIES histo_test_support)

# scripts/fuzz.sh runs this for the first inputs of jpeg_fuzzer.cpp.
add_executable(histo_jpeg_seeds EXCLUDE_FROM_ALL write_seeds.cpp)
target_link_libraries(histo_jpeg_seeds PRIVATE histo_test_support)
