histo_library(histo_device PUBLIC histo_count)

if(HISTO_HAS_CUDA)
  # NVTX is headers alone, and does nothing unless a profiler has loaded it.
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE nvtx_includes)
  set_source_files_properties(stage_timer.cpp PROPERTIES
    COMPILE_DEFINITIONS HISTO_HAS_NVTX COMPILE_OPTIONS "${nvtx_includes}")
  target_link_libraries(histo_device PRIVATE ${CMAKE_DL_LIBS})
endif()
