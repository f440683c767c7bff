histo_library(histo_fuzz SOURCES decode_twice.cpp PUBLIC histo_codec)
set_target_properties(histo_fuzz PROPERTIES EXCLUDE_FROM_ALL ON)

find_package(ZLIB REQUIRED)
histo_fuzzer(png_fuzzer.cpp histo_fuzz ZLIB::ZLIB)
