find_package(JPEG REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(LIBDEFLATE REQUIRED IMPORTED_TARGET libdeflate)

# What the decoders in the program and those in the OpenCV module share.
histo_library(histo_codec_base
  SOURCES
    byte_reader.cpp
    format_decoder.cpp
    memory_budget.cpp
    stored_pixels.cpp
  PUBLIC histo_core fmt::fmt)

histo_library(histo_codec
  SOURCES
    codecs.cpp
    color_conversion.cpp
    jpeg.cpp
    png.cpp
    png_chunks.cpp
    png_filter.cpp
    pnm_header.cpp
    sniff.cpp
  PUBLIC histo_core
  PRIVATE histo_codec_base JPEG::JPEG ZLIB::ZLIB PkgConfig::LIBDEFLATE)
