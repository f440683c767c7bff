find_package(TBB REQUIRED)

histo_library(histo_analysis PUBLIC histo_store PRIVATE TBB::tbb)
target_compile_definitions(histo_analysis PRIVATE XXH_INLINE_ALL)
