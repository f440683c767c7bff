find_package(TBB REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

histo_library(histo_analysis PUBLIC histo_store PRIVATE PkgConfig::RE2 TBB::tbb)
target_compile_definitions(histo_analysis PRIVATE XXH_INLINE_ALL)
