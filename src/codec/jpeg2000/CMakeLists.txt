pkg_check_modules(OPENJPEG REQUIRED IMPORTED_TARGET libopenjp2)
histo_codec_folder(PkgConfig::OPENJPEG)
