file(GLOB sources CONFIGURE_DEPENDS *.cpp)
histo_library(histo_codec SOURCES ${sources} PUBLIC histo_io histo_device PRIVATE fmt::fmt)

# histo_codec_folder([library...]) adds every .cpp file in and below the current folder, and what they need.
function(histo_codec_folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
  target_sources(histo_codec PRIVATE ${sources})
  target_link_libraries(histo_codec PRIVATE ${ARGN})
endfunction()

file(GLOB folder_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list_file ${folder_lists})
  # Included, so that the imported targets that it finds are visible where histo_codec is declared.
  include(${list_file})
endforeach()
