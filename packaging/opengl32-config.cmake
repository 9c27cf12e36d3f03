# find_package(opengl32) defines the target opengl32::opengl32.
if(TARGET opengl32::opengl32)
  return()
endif()

get_filename_component(_opengl32_root "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
add_library(opengl32::opengl32 SHARED IMPORTED)
set_target_properties(opengl32::opengl32 PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_opengl32_root}/include")
if(WIN32)
  math(EXPR _opengl32_bits "${CMAKE_SIZEOF_VOID_P} * 8")
  set_target_properties(opengl32::opengl32 PROPERTIES
    IMPORTED_LOCATION "${_opengl32_root}/win${_opengl32_bits}/opengl32.dll"
    IMPORTED_IMPLIB "${_opengl32_root}/win${_opengl32_bits}/opengl32.lib")
else()
  set_target_properties(opengl32::opengl32 PROPERTIES
    IMPORTED_LOCATION "${_opengl32_root}/lib/libGL.so.1"
    IMPORTED_SONAME libGL.so.1)
endif()
unset(_opengl32_bits)
unset(_opengl32_root)
