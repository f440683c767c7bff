find_package(nlohmann_json REQUIRED)

histo_library(histo_bench
  SOURCES
    experiments/alloc.cpp
    experiments/experiments.cpp
    experiments/modes.cpp
    experiments/offload.cpp
    harness/analysis.cpp
    harness/child_process.cpp
    harness/dataset.cpp
    harness/machine.cpp
    harness/measure.cpp
    harness/present.cpp
    harness/report.cpp
    harness/report_json.cpp
    harness/report_text.cpp
    harness/runner.cpp
    harness/user_images.cpp
  PUBLIC histo_pipeline histo_render
  PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(harness/machine.cpp PROPERTIES COMPILE_DEFINITIONS HISTO_VERSION="${PROJECT_VERSION}")
# Nothing in it is timed, and the JSON library compiles much faster this way.
set_source_files_properties(harness/report_json.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(NOT HISTO_HAS_CUDA)
  target_sources(histo_bench PRIVATE gpu/no_cuda.cpp)
  return()
endif()

target_sources(histo_bench PRIVATE
  experiments/kernel.cpp
  experiments/launch.cpp
  experiments/memcpy.cpp
  experiments/memory.cpp
  experiments/overlap.cpp
  experiments/streams.cpp
  gpu/counting.cpp
  gpu/kernels.cu
  gpu/migrations.cpp
  gpu/seam.cpp
  gpu/tools.cpp)
target_link_libraries(histo_bench PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(experiments/experiments.cpp PROPERTIES COMPILE_DEFINITIONS HISTO_HAS_CUDA)

# Only CUPTI's headers are needed: the library is loaded at run time, if it is there.
find_path(HISTO_CUPTI_INCLUDE cupti.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)
if(HISTO_CUPTI_INCLUDE)
  cmake_path(GET HISTO_CUPTI_INCLUDE PARENT_PATH cupti_root)
  target_include_directories(histo_bench SYSTEM PRIVATE ${HISTO_CUPTI_INCLUDE})
  set_source_files_properties(gpu/migrations.cpp PROPERTIES COMPILE_DEFINITIONS HISTO_CUPTI_ROOT="${cupti_root}")
endif()
