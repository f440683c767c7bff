find_package(nlohmann_json REQUIRED)

histo_library(histo_chart
  SOURCES chart.cpp chart_histogram.cpp chart_scale.cpp chart_text.cpp profile_table.cpp profile_trace.cpp
  PUBLIC histo_core
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
