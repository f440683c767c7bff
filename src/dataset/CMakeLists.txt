find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)

histo_library(histo_dataset PUBLIC histo_io PRIVATE LibArchive::LibArchive ZLIB::ZLIB)
