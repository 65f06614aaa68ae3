// The URL of a probe: as a whole, and as a database's password.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include <probekit/detail/url/parse.hpp>

namespace {

namespace http = probekit::detail::http;
namespace url = probekit::detail::url;

void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string input(data, data + size);
  const auto parts = url::parse(input);
  require(url::name_of(input, parts).size() <= size + 3);
  if (parts) {
    const bool is_local = parts->kind == url::Kind::file || parts->kind == url::Kind::unix_socket;
    require(parts->servers.empty() == is_local);
  }

  const std::string text = "redis://ann:" + http::percent_encode(input, {}) + "@db/0";
  const auto login = url::parse(text);
  require(login && login->login.password == probekit::escape(input));
  require(url::name_of(text, login) == "redis://db/0");
  return 0;
}
