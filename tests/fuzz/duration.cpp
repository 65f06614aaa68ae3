#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include <probekit/duration.hpp>

namespace pk = probekit;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto duration = pk::parse_duration(std::string(data, data + size));
  if (!duration) return 0;
  const auto again = pk::parse_duration(pk::format_duration(*duration));
  if (*duration < pk::Duration::zero() || !again || *again != *duration) std::abort();
  return 0;
}
