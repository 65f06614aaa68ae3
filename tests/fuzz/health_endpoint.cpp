// The health endpoint. The input is a request; it also serves as a check's name and a label.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include <probekit/detail/health/response.hpp>
#include <probekit/detail/health/routes.hpp>
#include <probekit/detail/metrics/series.hpp>

namespace {

namespace pk = probekit;
namespace health = pk::detail::health;

constexpr std::size_t request_limit = 1024;

void require(bool holds) {
  if (!holds) std::abort();
}

// Valid UTF-8, with no control character but line feeds.
bool is_text(std::string_view text) {
  std::string flat{text};
  std::replace(flat.begin(), flat.end(), '\n', ' ');
  return pk::printable(flat) == flat;
}

std::string reply_when_fed(std::string_view input, std::size_t step) {
  const std::string odd{input.substr(input.size() / 2)};
  const auto fail = [&odd] { return pk::Error{odd}; };
  health::Site site{{.readyz = {{"db", fail}, {odd, fail}}, .metrics = [] { return "up 1\n"; }}};
  health::RequestReader reader{request_limit};
  for (std::size_t at = 0; at < input.size(); at += step) reader.feed(input.substr(at, step));
  if (reader.state() == health::RequestReader::State::reading) {
    require(input.size() < request_limit);
    return {};
  }
  require(reader.target().size() <= request_limit);

  health::Response response{health::reply_to(site, reader), reader.method()};
  std::string bytes;
  while (!response.done()) {
    const std::string_view piece = response.next().substr(0, step);
    bytes += piece;
    response.consume(piece.size());
  }
  const std::string_view body = std::string_view{bytes}.substr(bytes.find("\r\n\r\n") + 4);
  require(is_text(body) && std::count(body.begin(), body.end(), '\n') <= 5);
  const std::string length = "Content-Length: " + std::to_string(body.size()) + "\r\n";
  require(reader.method() == health::Method::head ? body.empty()
                                                  : bytes.find(length) != std::string::npos);
  return reader.state() == health::RequestReader::State::complete ? bytes : std::string{};
}

// Reading the label back gives the value, so it ends where it should and no two values share one.
void check_label(std::string_view value) {
  std::string written;
  health::append_label_value(written, value);
  require(is_text(written) && written.find('\n') == std::string::npos);
  std::string read;
  for (std::string_view rest = written; !rest.empty();) {
    require(rest[0] != '"');
    if (rest.starts_with(R"(\\x)")) {
      read += pk::detail::http::escaped_byte(rest.substr(2)).value();
      rest.remove_prefix(5);
    } else if (rest[0] == '\\') {
      read += rest.at(1) == 'n' ? '\n' : rest[1];
      rest.remove_prefix(2);
    } else {
      read += rest[0];
      rest.remove_prefix(1);
    }
  }
  require(read == value);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input{reinterpret_cast<const char*>(data), size};
  require(reply_when_fed(input, 1) == reply_when_fed(input, size + 1));
  check_label(input);
  return 0;
}
