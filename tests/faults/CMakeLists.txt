probekit_test_area(faults)
target_link_libraries(test_faults PRIVATE test_operator_new)

# Root ignores most resource limits, so system_calls.cpp stands between these and their callers.
foreach(call IN ITEMS connect epoll_ctl fork getaddrinfo pipe pipe2 pthread_create recv send
    socket vfork)
  target_link_options(test_faults PRIVATE "LINKER:--wrap=${call}")
endforeach()
