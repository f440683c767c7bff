find_package(ZLIB REQUIRED)
find_library(HISTO_DEFLATE_LIBRARY deflate REQUIRED)
histo_codec_folder(ZLIB::ZLIB ${HISTO_DEFLATE_LIBRARY})
