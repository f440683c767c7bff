if(NOT TARGET histo_pipeline)
  return()
endif()

histo_library(histo_job
  SOURCES count.cpp views.cpp
  PUBLIC histo_pipeline histo_result)
