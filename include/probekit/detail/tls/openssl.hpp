#pragma once

// OpenSSL's headers, owners for its objects, and its error queue as a value.

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <memory>
#include <string>

static_assert(OPENSSL_VERSION_MAJOR >= 3, "probekit needs OpenSSL 3 or later");

namespace probekit::detail::tls {

struct Free {
  void operator()(BIO* bio) const { BIO_free(bio); }
  void operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
  void operator()(SSL* ssl) const { SSL_free(ssl); }
  void operator()(SSL_CTX* context) const { SSL_CTX_free(context); }
  void operator()(SSL_SESSION* session) const { SSL_SESSION_free(session); }
  void operator()(X509* certificate) const { X509_free(certificate); }
};

template <class T>
using Owned = std::unique_ptr<T, Free>;

/// Keeps the thread's error queue empty on both sides of a scope: OpenSSL misreads a call's outcome
/// if it holds anything, and so would the host program.
class ErrorScope {
 public:
  ErrorScope() { ERR_clear_error(); }
  ErrorScope(const ErrorScope&) = delete;
  ErrorScope& operator=(const ErrorScope&) = delete;
  ~ErrorScope() { ERR_clear_error(); }
};

/// What the error queue held.
struct Trouble {
  /// The root cause.
  unsigned long first = 0;
  /// The TLS layer's own reason, or 0.
  int ssl_reason = 0;
  bool out_of_memory = false;

  std::string text() const {
    const char* const reason = ERR_reason_error_string(first);
    return first != 0 && reason != nullptr ? reason : "unknown error";
  }
};

inline Trouble take_trouble() {
  Trouble trouble;
  while (const unsigned long code = ERR_get_error()) {
    if (trouble.first == 0) trouble.first = code;
    if (trouble.ssl_reason == 0 && ERR_GET_LIB(code) == ERR_LIB_SSL) {
      trouble.ssl_reason = ERR_GET_REASON(code);
    }
    if (ERR_GET_REASON(code) == ERR_R_MALLOC_FAILURE) trouble.out_of_memory = true;
  }
  return trouble;
}

}  // namespace probekit::detail::tls
