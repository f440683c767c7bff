histo_library(histo_core PUBLIC Threads::Threads)
