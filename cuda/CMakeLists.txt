if(HISTO_HAS_CUDA)
  histo_library(histo_gpu
    SOURCES
      array_count.cu
      capacity.cpp
      deep_kernel.cu
      gpu_device.cpp
      gpu_info.cpp
      jpeg_kernels.cu
      runtime.cpp
      shallow_kernel.cu
      staging_memory.cpp
      stream_profile.cpp
    PUBLIC histo_device CUDA::cudart_static)
else()
  histo_library(histo_gpu SOURCES no_cuda.cpp PUBLIC histo_device)
endif()
