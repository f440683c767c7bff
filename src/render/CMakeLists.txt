find_package(nlohmann_json REQUIRED)

histo_library(histo_render PUBLIC histo_analysis PRIVATE nlohmann_json::nlohmann_json)
