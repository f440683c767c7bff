histo_test(histo_bench_tests SOURCES chart_test.cpp harness_test.cpp LIBRARIES histo_bench)
