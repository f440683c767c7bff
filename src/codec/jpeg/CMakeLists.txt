find_package(JPEG REQUIRED)
histo_codec_folder(JPEG::JPEG)
