histo_test(histo_count_tests SOURCES count_test.cpp LIBRARIES histo_count)
