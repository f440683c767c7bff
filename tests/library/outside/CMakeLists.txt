# A user's project: it knows of histo only what is installed.
cmake_minimum_required(VERSION 3.22)
project(outside LANGUAGES CXX)

find_package(histo 0.1 REQUIRED)
find_path(OPENCV_HEADERS opencv2/core/mat.hpp PATH_SUFFIXES opencv4 REQUIRED)
add_executable(outside main.cpp)
target_compile_options(outside PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_include_directories(outside SYSTEM PRIVATE ${OPENCV_HEADERS})
target_link_libraries(outside PRIVATE histo::histo opencv_core)
