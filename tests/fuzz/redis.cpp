// What a Redis server sends, with and without a login.

#include <cstddef>
#include <cstdint>
#include <string>

#include <probekit/detail/database/redis.hpp>

#include "database.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace redis = probekit::detail::redis;
  const std::string input(data, data + size);
  const bool passed = static_cast<bool>(fuzz::check_conversation(redis::Plan{}, input));
  fuzz::require(passed == input.starts_with("+PONG\r\n"));

  const redis::Plan login{.wording = {.secrets = {"hunter2"}}, .login = "AUTH"};
  const probekit::Result result = fuzz::check_conversation(login, input);
  fuzz::require(static_cast<bool>(result) == input.starts_with("+OK\r\n+PONG\r\n"));
  fuzz::require(result.message.find("hunter2") == std::string::npos);
  return 0;
}
