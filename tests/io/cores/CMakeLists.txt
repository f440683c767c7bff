histo_test(histo_cores_tests SOURCES cores_test.cpp LIBRARIES histo_io)
