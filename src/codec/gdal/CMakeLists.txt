find_package(pugixml REQUIRED)
histo_codec_folder(pugixml::pugixml)
