histo_test(histo_jpeg_test SOURCES jpeg_test.cpp multi_scan_test.cpp LIBRARIES histo_test_support)

# scripts/fuzz.sh builds these two, with clang.
add_executable(histo_jpeg_seeds EXCLUDE_FROM_ALL write_seeds.cpp)
target_link_libraries(histo_jpeg_seeds PRIVATE histo_test_support)
add_executable(histo_jpeg_fuzzer EXCLUDE_FROM_ALL fuzzer.cpp)
target_link_libraries(histo_jpeg_fuzzer PRIVATE histo_test_support -fsanitize=fuzzer)
