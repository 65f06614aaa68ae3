# Has the command that was just built write its completion scripts and manual page into `folder`.
# They are optional, so a command that cannot run here is no error.

function(write name)
  execute_process(COMMAND ${emulator} "${command}" ${ARGN}
    OUTPUT_FILE "${folder}/${name}" RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    file(REMOVE "${folder}/${name}")
    message(WARNING "${name} will not be installed, since probekit could not be run: ${status}")
  endif()
endfunction()

file(MAKE_DIRECTORY "${folder}")
write(probekit completion bash)
write(_probekit completion zsh)
write(probekit.1 manual)
