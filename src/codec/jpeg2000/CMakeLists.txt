pkg_check_modules(OPENJPEG REQUIRED IMPORTED_TARGET libopenjp2)
find_package(TBB REQUIRED)
histo_codec_folder(PkgConfig::OPENJPEG TBB::tbb Threads::Threads)
