find_package(TBB REQUIRED)

histo_library(histo_pipeline PUBLIC histo_dataset histo_codec histo_device histo_gpu PRIVATE TBB::tbb)
