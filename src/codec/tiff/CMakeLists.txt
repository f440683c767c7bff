find_package(TIFF 4.1 REQUIRED)
histo_codec_folder(TIFF::TIFF)
