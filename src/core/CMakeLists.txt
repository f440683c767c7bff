histo_library(histo_core PUBLIC Threads::Threads)
# A rescale rounds its product before the sum, as NumPy does.
target_compile_options(histo_core PRIVATE -ffp-contract=off)
