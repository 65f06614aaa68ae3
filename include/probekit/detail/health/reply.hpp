#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace probekit::detail::health {

/// A long body is written in pieces of this size, or one target's lines more.
inline constexpr std::size_t piece_size = std::size_t{16} << 10U;

inline constexpr std::string_view server_error = "500 Internal Server Error";

/// How far a reply has come.
enum class Stage : std::uint8_t {
  deciding,  // The status is not known yet, so nothing can be sent.
  writing,
  complete,
};

struct Reply {
  std::string_view status = "200 OK";
  /// What has been written of the body and not yet sent.
  std::string body{};
  std::string_view content_type = "text/plain; charset=utf-8";
  std::string_view more_headers{};
  /// Takes one short step toward the rest of the reply. Empty if `body` is all there is.
  std::function<Stage(Reply&)> step{};
  /// The size of the whole body, if that is known before it is written.
  std::optional<std::size_t> length{};

  bool has_room() const noexcept { return body.size() < piece_size; }
};

inline Reply not_found() { return {.status = "404 Not Found", .body = "404 page not found\n"}; }
inline Reply bad_request() { return {.status = "400 Bad Request", .body = "bad request\n"}; }

}  // namespace probekit::detail::health
