histo_test(histo_gpu_test SOURCES gpu_test.cpp LIBRARIES histo_route_cases)
