find_package(TIFF 4.1 REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
histo_codec_folder(TIFF::TIFF PkgConfig::ZSTD)

# It comes with a libtiff that reads LERC.
find_library(HISTO_LERC_LIBRARY Lerc)
find_path(HISTO_LERC_INCLUDE Lerc_c_api.h)
if(HISTO_LERC_LIBRARY AND HISTO_LERC_INCLUDE)
  target_link_libraries(histo_codec PRIVATE ${HISTO_LERC_LIBRARY})
  target_include_directories(histo_codec SYSTEM PRIVATE ${HISTO_LERC_INCLUDE})
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/chunk_codecs.cpp PROPERTIES COMPILE_DEFINITIONS HISTO_HAS_LERC)
endif()
