#pragma once

// Compiles a function and all that it calls a second time, for processors with AVX2. That brings no fused
// multiply-add, so both versions round alike. ThreadSanitizer cannot start a program that has such functions.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define HISTO_ALSO_FOR_AVX2 [[gnu::target_clones("avx2", "default"), gnu::flatten]]
#else
#define HISTO_ALSO_FOR_AVX2
#endif
