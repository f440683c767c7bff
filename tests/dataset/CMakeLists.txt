find_package(LibArchive REQUIRED)

histo_test(histo_dataset_tests SOURCES companions_test.cpp scratch.cpp
  LIBRARIES histo_dataset LibArchive::LibArchive)
