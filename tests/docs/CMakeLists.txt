# Compiles every C++ block of the README and the manual. Errors point at the Markdown line.

file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
add_custom_command(OUTPUT snippets.cpp
  COMMAND awk -v output=snippets.cpp -f "${CMAKE_CURRENT_SOURCE_DIR}/extract.awk" ${pages}
  DEPENDS extract.awk ${pages} VERBATIM)

add_library(test_docs OBJECT snippets.cpp)
target_link_libraries(test_docs PRIVATE probekit::probekit test_support Catch2::Catch2)
set_target_properties(test_docs PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
probekit_warnings(test_docs)
# A snippet stops where its point is made.
target_compile_options(test_docs PRIVATE -Wno-unused -Wno-unused-parameter -Wno-return-type)

add_test(NAME docs COMMAND "${CMAKE_COMMAND}" --build "${PROJECT_BINARY_DIR}" --target test_docs)
set_tests_properties(docs PROPERTIES RESOURCE_LOCK build_tree)
