# A program of its own, so that histo links no peer.
add_executable(histo_peers cub.cpp cub_histogram.cu main.cpp)
target_link_libraries(histo_peers PRIVATE histo_bench histo_cli)

find_path(HISTO_NVJPEG_INCLUDE nvjpeg.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_library(HISTO_NVJPEG_LIBRARY nvjpeg HINTS ${CUDAToolkit_LIBRARY_DIR} ${HISTO_NVJPEG_INCLUDE}/../lib)
if(HISTO_NVJPEG_INCLUDE AND HISTO_NVJPEG_LIBRARY)
  target_sources(histo_peers PRIVATE nvjpeg.cpp)
  target_include_directories(histo_peers SYSTEM PRIVATE ${HISTO_NVJPEG_INCLUDE})
  target_link_libraries(histo_peers PRIVATE ${HISTO_NVJPEG_LIBRARY})
  set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS HISTO_HAS_NVJPEG)
else()
  message(STATUS "nvJPEG was not found: histo_peers will skip it")
endif()
