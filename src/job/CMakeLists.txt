histo_library(histo_job
  SOURCES
    count.cpp
    dataset.cpp
    flagged_paths.cpp
    make_report.cpp
    saved.cpp
    thumbnails.cpp
    views.cpp
  PUBLIC histo_pipeline histo_result histo_store)
