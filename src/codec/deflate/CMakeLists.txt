find_package(ZLIB REQUIRED)
find_library(HISTO_DEFLATE_LIBRARY deflate REQUIRED)
# libdeflate takes only whole streams, and zlib is a third as fast as this.
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
histo_codec_folder(PkgConfig::ISAL ZLIB::ZLIB ${HISTO_DEFLATE_LIBRARY})
