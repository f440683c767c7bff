find_package(TBB REQUIRED)
find_path(HISTO_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

histo_library(histo_pipeline
  SOURCES
    content_hash.cpp
    gpu_supply.cpp
    loader.cpp
    look_ahead.cpp
    pixel_scan.cpp
    scan.cpp
    workers.cpp
  PUBLIC histo_source histo_codec histo_device histo_gpu
  PRIVATE TBB::tbb)
target_include_directories(histo_pipeline SYSTEM PRIVATE ${HISTO_XXHASH_INCLUDE_DIR})
