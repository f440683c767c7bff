histo_library(histo_core
  SOURCES
    byte_source.cpp
    even_bins.cpp
    histogram.cpp
    pixel_format.cpp
    statistics.cpp
    tally.cpp
    timeline.cpp
    totals.cpp
  PUBLIC Threads::Threads)
