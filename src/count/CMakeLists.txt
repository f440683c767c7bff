histo_library(histo_count PUBLIC histo_core)
