find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)

histo_library(histo_source
  SOURCES
    archive.cpp
    archive_lister.cpp
    archive_members.cpp
    file_list.cpp
    folder_walk.cpp
    input.cpp
    lister.cpp
    names.cpp
    open_file.cpp
    overlap.cpp
  PUBLIC histo_core
  PRIVATE LibArchive::LibArchive ZLIB::ZLIB)
