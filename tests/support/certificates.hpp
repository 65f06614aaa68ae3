#pragma once

#include <chrono>
#include <string>

namespace support {

/// Paths of a PEM certificate and its private key.
struct Certificate {
  std::string cert_file{};
  std::string key_file{};
};

/// How long `Certificates::expiring` has left when it is made.
inline constexpr std::chrono::hours expiring_lifetime{48};

/// Unless said otherwise, each is signed by `ca`, valid for a year, and names `localhost`,
/// `service.test`, 127.0.0.1 and ::1.
struct Certificates {
  Certificate ca;
  Certificate server;
  Certificate client;      ///< Its common name is `client`.
  Certificate expiring;    ///< See `expiring_lifetime`.
  Certificate expired;     ///< Since yesterday.
  Certificate wrong_name;  ///< Names `other.test` alone.
  Certificate other_ca;
  Certificate stranger;  ///< Signed by `other_ca`; serves as a server's or a client's.
};

/// Made at the first call, and removed when the program ends.
const Certificates& certificates();

}  // namespace support
