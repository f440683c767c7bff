histo_library(histo_jpeg SOURCES job.cpp parser.cpp standard_codes.cpp PUBLIC histo_core)
