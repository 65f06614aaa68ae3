// What a PostgreSQL server sends in answer to a startup message.

#include <cstddef>
#include <cstdint>
#include <string>

#include <probekit/detail/database/postgres.hpp>

#include "database.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace postgres = probekit::detail::postgres;
  const std::string input(data, data + size);
  const postgres::Plan plan{.wording = {.secrets = {"hunter2"}}};
  const probekit::Result result = fuzz::check_conversation(plan, input);
  fuzz::require(!result || input.starts_with('R') || input.starts_with('E'));
  fuzz::require(result.message.find("hunter2") == std::string::npos);
  return 0;
}
