#pragma once

// What many handshakes share: the settings of Go's client, the credentials, the session cache.

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/tls/openssl.hpp>
#include <probekit/detail/tls/pem.hpp>
#include <probekit/detail/tls/session_cache.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>
#include <probekit/tls_options.hpp>

namespace probekit::detail::tls::inline PROBEKIT_ASIO_NAMESPACE {

/// The server's certificates together. Go's limit.
inline constexpr long max_chain_size = 256L << 10U;

/// Sessions belong to the credentials that they were made with, so none is ever resumed under other
/// roots or another identity, or after a reload.
struct Context {
  Owned<SSL_CTX> native;
  bool verifies = false;
  SessionCache sessions;
};

/// Where an `SSL` leaves the newest session that the server has issued, if it is wanted.
using NewSession = Owned<SSL_SESSION>;

inline int keep_new_session(SSL* ssl, SSL_SESSION* session) {
  if (auto* const place = static_cast<NewSession*>(SSL_get_app_data(ssl))) {
    place->reset(SSL_SESSION_dup(session));
  }
  return 0;
}

/// Offers what Go's client offers, so that a server gets the kubelet's verdict on every machine.
/// The system's openssl.cnf has set each of these already, and may refuse more or cost more.
inline bool offer_like_go(SSL_CTX* context) {
  constexpr const char* tls13_ciphers =
      "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256";
  constexpr const char* tls12_ciphers =
      "ECDHE+AES128+AESGCM:ECDHE+AES256+AESGCM:ECDHE+CHACHA20:ECDHE+AES+SHA1:!PSK:!aNULL";
  constexpr const char* signatures =
      "rsa_pss_rsae_sha256:ECDSA+SHA256:ed25519:rsa_pss_rsae_sha384:rsa_pss_rsae_sha512:"
      "RSA+SHA256:RSA+SHA384:RSA+SHA512:ECDSA+SHA384:ECDSA+SHA512:RSA+SHA1:ECDSA+SHA1";
  SSL_CTX_set_security_level(context, 0);
  SSL_CTX_clear_options(context, SSL_CTX_get_options(context));
  SSL_CTX_set_options(context, SSL_OP_NO_COMPRESSION | SSL_OP_NO_RENEGOTIATION |
                                   SSL_OP_LEGACY_SERVER_CONNECT | SSL_OP_ENABLE_MIDDLEBOX_COMPAT);
  SSL_CTX_set_max_cert_list(context, max_chain_size);
  // A provider may lack an algorithm, as FIPS ones do; its own choice then stays.
  for (const char* groups :
       {"X25519:P-256:P-384:P-521:X25519MLKEM768", "X25519:P-256:P-384:P-521"}) {
    if (SSL_CTX_set1_groups_list(context, groups) == 1) break;
  }
  SSL_CTX_set1_sigalgs_list(context, signatures);
  SSL_CTX_set1_client_sigalgs_list(context, signatures);
  return SSL_CTX_set_max_proto_version(context, TLS1_3_VERSION) == 1 &&
         SSL_CTX_set_ciphersuites(context, tls13_ciphers) == 1 &&
         SSL_CTX_set_cipher_list(context, tls12_ciphers) == 1;
}

/// Verifies nothing and has no certificate.
inline Expected<std::shared_ptr<Context>> make_context() {
  auto context = std::make_shared<Context>();
  context->native.reset(SSL_CTX_new(TLS_client_method()));
  SSL_CTX* const native = context->native.get();
  if (native == nullptr || !offer_like_go(native)) {
    return Error{"cannot set up OpenSSL: " + take_trouble().text()};
  }
  ERR_clear_error();
  SSL_CTX_set_mode(native, SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_session_cache_mode(
      native, SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL | SSL_SESS_CACHE_NO_AUTO_CLEAR);
  SSL_CTX_sess_set_new_cb(native, keep_new_session);
  SSL_CTX_set_verify(native, SSL_VERIFY_NONE, nullptr);
  // Otherwise OpenSSL builds and checks the chain even though nobody looks at the outcome.
  SSL_CTX_set_cert_verify_callback(native, [](X509_STORE_CTX*, void*) { return 1; }, nullptr);
  return context;
}

template <class Source>
Error load_error(std::string_view what, const Source& source, const Error& cause) {
  std::string message = "cannot load the TLS " + std::string{what};
  if (const auto* file = std::get_if<PemFile>(&source)) {
    // PEM given as a path by mistake must not put a key in the log.
    const bool is_pem = file->path.find("-----BEGIN") != std::string::npos;
    message += is_pem ? " (PEM text was given as a path)" : " from " + quote(file->path);
  }
  return {message + ": " + cause.message};
}

inline Expected<void> trust_roots(Context& context, const TlsSources& sources) {
  const auto roots = std::holds_alternative<SystemRoots>(sources.roots)
                         ? read_system_roots()
                         : read_certificates(sources.roots);
  if (!roots) return load_error("roots", sources.roots, roots.error());
  SSL_CTX* const native = context.native.get();
  for (const auto& root : *roots) {
    if (X509_STORE_add_cert(SSL_CTX_get_cert_store(native), root.get()) != 1) {
      return load_error("roots", sources.roots, {take_trouble().text()});
    }
  }
  // Go's rules: any given certificate ends a chain, SHA-1 signs none, a common name names nothing.
  X509_VERIFY_PARAM* const rules = SSL_CTX_get0_param(native);
  X509_VERIFY_PARAM_set_flags(rules, X509_V_FLAG_PARTIAL_CHAIN);
  X509_VERIFY_PARAM_set_auth_level(rules, 1);
  X509_VERIFY_PARAM_set_hostflags(
      rules, X509_CHECK_FLAG_NEVER_CHECK_SUBJECT | X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  SSL_CTX_set0_verify_cert_store(native, nullptr);
  SSL_CTX_set_cert_verify_callback(native, nullptr, nullptr);
  SSL_CTX_set_verify(native, SSL_VERIFY_PEER, nullptr);
  context.verifies = true;
  return {};
}

inline Expected<void> present_certificate(Context& context, const TlsSources& sources) {
  const auto chain = read_certificates(sources.certificate);
  if (!chain) return load_error("certificate", sources.certificate, chain.error());
  const auto& key_source = sources.key.index() != 0 ? sources.key : sources.certificate;
  const auto key = read_key(key_source);
  if (!key) return load_error("key", key_source, key.error());
  if (X509_check_private_key(chain->front().get(), key->get()) != 1) {
    return load_error("key", key_source, {"it does not belong to the certificate"});
  }
  SSL_CTX* const native = context.native.get();
  bool used = SSL_CTX_use_cert_and_key(native, chain->front().get(), key->get(), nullptr, 1) == 1;
  for (std::size_t i = 1; used && i < chain->size(); ++i) {
    used = SSL_CTX_add1_chain_cert(native, (*chain)[i].get()) == 1;
  }
  if (!used) return load_error("certificate", sources.certificate, {take_trouble().text()});
  return {};
}

inline Expected<std::shared_ptr<Context>> load_context(const TlsSources& sources) {
  const ErrorScope scope;
  auto context = make_context();
  if (context && sources.roots.index() != 0) {
    if (const auto done = trust_roots(**context, sources); !done) return done.error();
  }
  if (context && (sources.certificate.index() != 0 || sources.key.index() != 0)) {
    if (const auto done = present_certificate(**context, sources); !done) return done.error();
  }
  return context;
}

/// The context of all attempts without credentials on one execution context.
class DefaultContext : public ContextService<DefaultContext> {
 public:
  using ContextService::ContextService;

  Expected<std::shared_ptr<Context>> get() {
    const std::scoped_lock lock{mutex_};
    if (!context_) {
      auto made = make_context();
      if (!made) return made;
      context_ = std::move(*made);
    }
    return context_;
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<Context> context_;
};

/// What copies of a `TlsCredentials` share.
class ReloadableContext {
 public:
  std::shared_ptr<Context> get() const {
    const std::scoped_lock lock{context_mutex_};
    return context_;
  }

  /// Loads `sources`, or the last ones that worked.
  Expected<void> reload(std::optional<TlsSources> sources) {
    const std::scoped_lock one_at_a_time{reload_mutex_};
    if (sources && sources->roots.index() == 0 && sources_.roots.index() != 0) {
      return Error{"cannot reload without TLS roots: that would turn verification off"};
    }
    auto loaded = load_context(sources ? *sources : sources_);
    if (!loaded) return loaded.error();
    if (sources) sources_ = std::move(*sources);
    const std::scoped_lock lock{context_mutex_};
    context_.swap(*loaded);
    return {};
  }

 private:
  // Two locks, so that attempts never wait for a file.
  std::mutex reload_mutex_;
  TlsSources sources_;
  mutable std::mutex context_mutex_;
  std::shared_ptr<Context> context_;
};

}  // namespace probekit::detail::tls::inline PROBEKIT_ASIO_NAMESPACE
