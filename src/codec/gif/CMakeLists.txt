find_package(GIF REQUIRED)
histo_codec_folder(GIF::GIF)
