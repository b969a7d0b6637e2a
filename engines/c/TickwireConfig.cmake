# find_package(Tickwire CONFIG) gives Tickwire::shared and Tickwire::static.
# For a library with your own rules, set Tickwire_LIBRARY_DIR to the folder that cargo built it in.

if(TARGET Tickwire::shared)
  return()
endif()

get_filename_component(_tickwire_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(Tickwire_LIBRARY_DIR "${_tickwire_root}/lib" CACHE PATH "The folder of the tickwire_native libraries")

foreach(_linkage shared static)
  string(TOUPPER ${_linkage} _type)
  add_library(Tickwire::${_linkage} ${_type} IMPORTED)
  set_target_properties(Tickwire::${_linkage} PROPERTIES
    IMPORTED_LOCATION "${Tickwire_LIBRARY_DIR}/${CMAKE_${_type}_LIBRARY_PREFIX}tickwire_native${CMAKE_${_type}_LIBRARY_SUFFIX}"
    INTERFACE_INCLUDE_DIRECTORIES "${_tickwire_root}/include")
endforeach()

# The shared library has these already.
if(WIN32)
  set_target_properties(Tickwire::shared PROPERTIES IMPORTED_IMPLIB "${Tickwire_LIBRARY_DIR}/tickwire_native.dll.lib")
  target_link_libraries(Tickwire::static INTERFACE advapi32 bcrypt crypt32 ntdll userenv ws2_32)
elseif(APPLE)
  target_link_libraries(Tickwire::static INTERFACE "-framework CoreFoundation" "-framework Security")
else()
  set_target_properties(Tickwire::shared PROPERTIES IMPORTED_NO_SONAME TRUE)
  find_package(Threads REQUIRED)
  target_link_libraries(Tickwire::static INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})
endif()
