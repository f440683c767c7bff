find_package(nlohmann_json REQUIRED)

histo_library(histo_chart
  SOURCES chart.cpp chart_histogram.cpp chart_scale.cpp chart_text.cpp profile_table.cpp profile_trace.cpp
    text.cpp
  PUBLIC histo_core
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

histo_library(histo_result
  SOURCES
    by_folder.cpp
    json_writer.cpp
    output_file.cpp
    per_image.cpp
    per_image_csv.cpp
    result_json.cpp
    result_table.cpp
    text_table.cpp
  PUBLIC histo_core histo_chart fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json)

find_package(SQLite3 REQUIRED)
find_package(TBB REQUIRED)
find_path(HISTO_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# The store, and the questions that are asked of it.
histo_library(histo_store
  SOURCES
    audit.cpp
    audit_output.cpp
    compare.cpp
    compare_output.cpp
    distance.cpp
    packed_counts.cpp
    report.cpp
    report_charts.cpp
    report_findings.cpp
    sqlite.cpp
    store.cpp
    store_merge.cpp
    store_replay.cpp
    store_settings.cpp
    store_update.cpp
    store_writer.cpp
    stored_file.cpp
    survey.cpp
    tone.cpp
  PUBLIC histo_result
  PRIVATE SQLite::SQLite3 TBB::tbb)
target_include_directories(histo_store SYSTEM PRIVATE ${HISTO_XXHASH_INCLUDE_DIR})
target_compile_definitions(histo_store PRIVATE XXH_INLINE_ALL)
