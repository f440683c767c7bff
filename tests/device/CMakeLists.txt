histo_test(histo_device_test SOURCES copy_test.cpp ring_test.cpp LIBRARIES histo_test_support)
