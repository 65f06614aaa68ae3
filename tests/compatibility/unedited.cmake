# Fails if a program here was edited, removed, or added without its line in SHA256SUMS.

file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/SHA256SUMS" listed)
file(GLOB programs RELATIVE "${CMAKE_CURRENT_LIST_DIR}" "${CMAKE_CURRENT_LIST_DIR}/*.cpp")
foreach(program IN LISTS programs)
  file(SHA256 "${CMAKE_CURRENT_LIST_DIR}/${program}" sum)
  list(FIND listed "${sum}  ${program}" position)
  if(position EQUAL -1)
    message(FATAL_ERROR "${program} is not as SHA256SUMS lists it. These programs stand for those "
      "that users have written, which nobody can edit to suit a change: restore it, and mend the "
      "library. If it is new, add the line that sha256sum prints for it.")
  endif()
  list(REMOVE_AT listed ${position})
endforeach()
if(listed)
  message(FATAL_ERROR "These programs must be kept, but are gone: ${listed}")
endif()
