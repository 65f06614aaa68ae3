// What a MySQL server sends.

#include <cstddef>
#include <cstdint>
#include <string>

#include <probekit/detail/database/mysql.hpp>

#include "database.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace mysql = probekit::detail::mysql;
  const std::string input(data, data + size);
  const probekit::Result result = fuzz::check_conversation(mysql::Plan{}, input);
  fuzz::require(!result || input[mysql::header_size] == '\x0A');
  return 0;
}
