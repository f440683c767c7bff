pkg_check_modules(WEBP REQUIRED IMPORTED_TARGET libwebp)
histo_codec_folder(PkgConfig::WEBP)
