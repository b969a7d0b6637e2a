# cmake -B build -DCMAKE_PREFIX_PATH=PATH/TO/UNPACKED/TICKWIRE && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(drones C)

find_package(Tickwire CONFIG REQUIRED)
set(LINKAGE shared CACHE STRING "shared or static")

add_executable(drones drones.c)
target_compile_features(drones PRIVATE c_std_99)
target_link_libraries(drones PRIVATE Tickwire::${LINKAGE})
if(UNIX)
  target_link_libraries(drones PRIVATE m)
endif()
