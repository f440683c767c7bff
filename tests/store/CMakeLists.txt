histo_test(histo_store_tests SOURCES packed_counts_test.cpp store_test.cpp LIBRARIES histo_store)
