#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include <probekit/expand.hpp>
#include <probekit/result.hpp>

namespace pk = probekit;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  const pk::Variables variables{{"A", "x"}, {"B", "$(A)"}, {"E", ""}};
  if (*pk::expand(pk::escape(text), variables, {.strict = true}) != text) std::abort();

  const auto lenient = pk::expand(text, variables);
  const auto strict = pk::expand(text, variables, {.strict = true});
  if (!lenient || lenient->size() > text.size() || (strict && *strict != *lenient)) std::abort();

  const std::string line = pk::printable(text);
  if (pk::printable(line) != line || line.find_first_of("\n\r\x1b") != std::string::npos) {
    std::abort();
  }
  return 0;
}
