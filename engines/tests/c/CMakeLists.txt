cmake_minimum_required(VERSION 3.16)
project(engine_tests C CXX)

find_package(Tickwire CONFIG REQUIRED)

foreach(source parrot.c misuse.cpp)
  get_filename_component(program ${source} NAME_WE)
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE Tickwire::shared pthread)
endforeach()
