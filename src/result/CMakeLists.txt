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
