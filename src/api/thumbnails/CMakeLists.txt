histo_library(histo_thumbnails SOURCES loader.cpp PRIVATE ${CMAKE_DL_LIBS})

file(RELATIVE_PATH module_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/histo)
set_source_files_properties(loader.cpp PROPERTIES COMPILE_DEFINITIONS
  "HISTO_MODULE_NAME=\"libhisto_opencv.so\";HISTO_MODULE_FOLDER_FROM_PROGRAM=\"${module_folder}\"")

# Debian ships OpenCV's CMake files only with all of its modules, so those that histo uses are found by name.
find_path(HISTO_OPENCV_INCLUDE opencv2/imgcodecs.hpp PATH_SUFFIXES opencv4 opencv5)
find_library(HISTO_OPENCV_CORE opencv_core)
find_library(HISTO_OPENCV_IMGCODECS opencv_imgcodecs)
find_library(HISTO_OPENCV_IMGPROC opencv_imgproc)
if(HISTO_OPENCV_INCLUDE AND HISTO_OPENCV_CORE AND HISTO_OPENCV_IMGCODECS AND HISTO_OPENCV_IMGPROC)
  add_library(histo_opencv MODULE module.cpp)
  target_include_directories(histo_opencv PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(histo_opencv SYSTEM PRIVATE ${HISTO_OPENCV_INCLUDE})
  target_link_libraries(histo_opencv PRIVATE ${HISTO_OPENCV_IMGCODECS} ${HISTO_OPENCV_IMGPROC} ${HISTO_OPENCV_CORE})
  set_target_properties(histo_opencv PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(histo_thumbnails histo_opencv)
  install(TARGETS histo_opencv LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/histo)
else()
  message(STATUS "OpenCV was not found: reports will have no thumbnails")
endif()
