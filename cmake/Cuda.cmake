# Turns CUDA on when a toolkit is present, and says so in HISTO_HAS_CUDA.

set(HISTO_HAS_CUDA OFF)
if(HISTO_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
endif()

if(HISTO_CUDA AND CMAKE_CUDA_COMPILER)
  find_package(CUDAToolkit)
endif()

if(HISTO_CUDA AND CUDAToolkit_FOUND AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.0)
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    # Machine code for each family from Turing on, and PTX for those to come.
    if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
      set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 100-real 120-real)
    else()
      set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
    endif()
  endif()
  enable_language(CUDA)
  # CMake before 3.25.2 does not know nvcc's flag for C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-lineinfo>")
  set(HISTO_HAS_CUDA ON)
  message(STATUS "histo: building with CUDA ${CUDAToolkit_VERSION}")
else()
  message(STATUS "histo: building without CUDA (it needs toolkit 12.0 or later)")
endif()
