#pragma once

// One TLS connection through memory buffers. OpenSSL never sees the socket, so it can neither
// block nor raise SIGPIPE, and an end without close_notify is not its to judge.

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/async/clock.hpp>
#include <probekit/detail/net/tls_session.hpp>
#include <probekit/detail/os/socket.hpp>
#include <probekit/detail/tls/context.hpp>
#include <probekit/detail/tls/openssl.hpp>
#include <probekit/detail/tls/verdicts.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/tls_options.hpp>

namespace probekit::detail::tls::inline PROBEKIT_ASIO_NAMESPACE {

struct Settings {
  /// Null for no credentials.
  std::shared_ptr<ReloadableContext> credentials;
  std::string server_name;
  Duration expiry_warning{};
  TlsVersion min_version = TlsVersion::v1_2;
  bool resume_sessions = false;
  /// False for libpq's `verify-ca`, under which the roots may have signed any name.
  bool verifies_name = true;
};

/// A host as certificates and SNI spell it: no brackets, zone or final dot.
inline std::string bare_name(std::string_view host) {
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.find(':') != std::string_view::npos) host = host.substr(0, host.find('%'));
  while (host.ends_with('.')) host.remove_suffix(1);
  return std::string{host};
}

inline bool is_ip_literal(const std::string& name) {
  return is_address_of(AF_INET, name) || is_address_of(AF_INET6, name);
}

/// OpenSSL takes an empty name to mean any, and a leading dot to mean any subdomain.
inline bool is_usable_name(std::string_view name) {
  return !name.empty() && name.size() <= TLSEXT_MAXLEN_host_name && !name.starts_with('.') &&
         name.find('\0') == std::string_view::npos;
}

class Session final : public TlsSession {
 public:
  Session(std::shared_ptr<Context> context, Duration notice)
      : context_(std::move(context)), notice_(notice) {}

  Expected<void, Result> open(const Settings& settings, const TlsPeer& peer, TimePoint now) {
    std::string name = bare_name(settings.server_name.empty() ? peer.host : settings.server_name);
    if (!is_usable_name(name)) {
      return Result::unknown(Reason::invalid_setup,
                             "tls: the server name must be a host name or an IP address");
    }
    if (!create() || !expect_name(name, context_->verifies && settings.verifies_name) ||
        !offer(settings.min_version, peer.alpn)) {
      return out_of_memory();
    }
    origin_.time = now;
    if (settings.resume_sessions) {
      resume(cache_key(settings, peer));
    } else {
      SSL_set_options(ssl_.get(), SSL_OP_NO_TICKET);
    }
    return {};
  }

  TlsState receive(std::string_view bytes, std::string& plaintext, std::string& wire) override {
    if (state_ == TlsState::closed || state_ == TlsState::failed) return state_;
    const ErrorScope scope;
    append_capped(greeting_, bytes, http_greeting.size());
    std::size_t taken = 0;
    if (!bytes.empty() && BIO_write_ex(incoming(), bytes.data(), bytes.size(), &taken) != 1) {
      fail(out_of_memory());
    }
    if (state_ == TlsState::handshaking) shake_hands();
    if (state_ == TlsState::open) decrypt(plaintext);
    if (new_session_ && established_) {
      context_->sessions.store(cache_key_, {std::move(new_session_), origin_});
    }
    drain(wire);
    return state_;
  }

  bool send(std::string_view plaintext, std::string& wire) override {
    // After the peer's close_notify there is nobody to tell, and what it said before still counts.
    if (state_ == TlsState::closed || plaintext.empty()) return state_ != TlsState::failed;
    if (state_ != TlsState::open) return false;
    const ErrorScope scope;
    std::size_t taken = 0;
    if (SSL_write_ex(ssl_.get(), plaintext.data(), plaintext.size(), &taken) != 1) {
      fail(explain_failure(ssl_.get(), greeting_));
    }
    drain(wire);
    return state_ != TlsState::failed;
  }

  void close(std::string& wire) override {
    if (state_ != TlsState::open) return;
    const ErrorScope scope;
    SSL_shutdown(ssl_.get());
    state_ = TlsState::closed;
    drain(wire);
  }

  bool established() const noexcept override { return established_; }

  std::string_view protocol() const override {
    const unsigned char* name = nullptr;
    unsigned size = 0;
    SSL_get0_alpn_selected(ssl_.get(), &name, &size);
    return {reinterpret_cast<const char*>(name), size};  // NOLINT(*-reinterpret-cast)
  }

  Result fault() const override { return fault_; }

  std::optional<Result> warning() const override {
    if (!established_ || notice_ <= Duration::zero()) return std::nullopt;
    return expiry_warning(origin_.certificate_end, wall_now(), notice_);
  }

 private:
  BIO* incoming() const { return SSL_get_rbio(ssl_.get()); }

  bool create() {
    ssl_.reset(SSL_new(context_->native.get()));
    Owned<BIO> in{BIO_new(BIO_s_mem())};
    Owned<BIO> out{BIO_new(BIO_s_mem())};
    if (!ssl_ || !in || !out) return false;
    SSL_set_bio(ssl_.get(), in.release(), out.release());
    SSL_set_connect_state(ssl_.get());
    SSL_set_msg_callback(ssl_.get(), note_renegotiation);
    SSL_set_msg_callback_arg(ssl_.get(), this);
    return true;
  }

  /// OpenSSL declines to renegotiate with an alert, and reports only what the server does next.
  static void note_renegotiation(int sent, int /*version*/, int type, const void* message,
                                 std::size_t size, SSL* /*ssl*/, void* self) {
    const std::string_view bytes{static_cast<const char*>(message), size};
    if (sent == 1 && type == SSL3_RT_ALERT && bytes.ends_with(char{SSL_AD_NO_RENEGOTIATION})) {
      static_cast<Session*>(self)->declined_renegotiation_ = true;
    }
  }

  bool expect_name(std::string& name, bool verifies) {
    X509_VERIFY_PARAM* const rules = SSL_get0_param(ssl_.get());
    if (is_ip_literal(name)) {
      return !verifies || X509_VERIFY_PARAM_set1_ip_asc(rules, name.c_str()) == 1;
    }
    return SSL_ctrl(ssl_.get(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
                    name.data()) == 1 &&
           (!verifies || X509_VERIFY_PARAM_set1_host(rules, name.c_str(), 0) == 1);
  }

  bool offer(TlsVersion oldest, std::string_view protocols) {
    std::string alpn;  // Each name follows its length.
    while (!protocols.empty()) {
      const std::string_view name = protocols.substr(0, protocols.find(','));
      if (name.size() > UINT8_MAX) return false;
      alpn.append(1, static_cast<char>(name.size())).append(name);
      protocols.remove_prefix((std::min)(name.size() + 1, protocols.size()));
    }
    const int version = oldest == TlsVersion::v1_3 ? TLS1_3_VERSION : TLS1_2_VERSION;
    // NOLINTNEXTLINE(*-reinterpret-cast)
    const auto* const list = reinterpret_cast<const unsigned char*>(alpn.data());
    return SSL_set_min_proto_version(ssl_.get(), version) == 1 &&
           (alpn.empty() ||
            SSL_set_alpn_protos(ssl_.get(), list, static_cast<unsigned>(alpn.size())) == 0);
  }

  static std::string cache_key(const Settings& settings, const TlsPeer& peer) {
    std::string key = std::to_string(peer.port);
    key += settings.min_version == TlsVersion::v1_3 ? '+' : '-';
    for (const std::string_view part :
         {peer.host, peer.unix_path, peer.alpn, std::string_view{settings.server_name}}) {
      key.append(std::to_string(part.size())).append(":").append(part);
    }
    return key;
  }

  void resume(std::string key) {
    cache_key_ = std::move(key);
    SSL_set_app_data(ssl_.get(), &new_session_);
    const Resumable earlier = context_->sessions.find(cache_key_, origin_.time);
    if (!earlier.session) return;
    if (context_->verifies && earlier.origin.certificate_end <= wall_now()) return;
    SSL_set_session(ssl_.get(), earlier.session.get());
    earlier_ = earlier.origin;
  }

  void shake_hands() {
    const int outcome = SSL_do_handshake(ssl_.get());
    if (outcome != 1) return interrupted(outcome);
    state_ = TlsState::open;
    established_ = true;
    if (SSL_session_reused(ssl_.get()) == 1) {
      origin_ = earlier_;
    } else if (notice_ > Duration::zero() || !cache_key_.empty()) {
      origin_.certificate_end = certificate_end(ssl_.get());
    }
  }

  void decrypt(std::string& plaintext) {
    std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;  // NOLINT(*-member-init): written first
    while (BIO_ctrl_pending(incoming()) > 0 || SSL_has_pending(ssl_.get()) == 1) {
      std::size_t size = 0;
      const int outcome = SSL_read_ex(ssl_.get(), record.data(), record.size(), &size);
      if (outcome != 1) return interrupted(outcome);
      plaintext.append(record.data(), size);
    }
  }

  void interrupted(int outcome) {
    const int error = SSL_get_error(ssl_.get(), outcome);
    if (error == SSL_ERROR_WANT_READ) return;
    if (error != SSL_ERROR_ZERO_RETURN) return fail(explain_failure(ssl_.get(), greeting_));
    if (!established_) return fail(Result::failure(Reason::connection_lost, "EOF"));
    state_ = TlsState::closed;
  }

  void fail(Result why) {
    state_ = TlsState::failed;
    fault_ = std::move(why);
    if (declined_renegotiation_ && fault_.reason == Reason::tls) {
      fault_.message =
          "tls: the server asked to renegotiate, which is not supported; it may want a client "
          "certificate";
    }
    new_session_.reset();
    // Some servers choke on a session that they no longer know.
    if (!cache_key_.empty()) context_->sessions.forget(cache_key_);
  }

  void drain(std::string& wire) {
    BIO* const outgoing = SSL_get_wbio(ssl_.get());
    const std::size_t size = BIO_ctrl_pending(outgoing);
    if (size == 0) return;
    const std::size_t start = wire.size();
    wire.resize(start + size);
    std::size_t given = 0;
    BIO_read_ex(outgoing, &wire[start], size, &given);
  }

  std::shared_ptr<Context> context_;
  NewSession new_session_;
  Owned<SSL> ssl_;
  /// Empty unless sessions are resumed.
  std::string cache_key_;
  std::string greeting_;
  Origin origin_;
  Origin earlier_;
  Duration notice_;
  Result fault_;
  TlsState state_ = TlsState::handshaking;
  bool established_ = false;
  bool declined_renegotiation_ = false;
};

class Provider final : public TlsProvider {
 public:
  explicit Provider(Settings settings) : settings_(std::move(settings)) {}

  Expected<std::unique_ptr<TlsSession>, Result> open(const Executor& executor,
                                                     const TlsPeer& peer) const override {
    const ErrorScope scope;
    auto context = settings_.credentials ? settings_.credentials->get()
                                         : service_of<DefaultContext>(executor).get();
    if (!context) return Result::unknown(Reason::agent_error, context.error().message);
    auto session = std::make_unique<Session>(std::move(*context), settings_.expiry_warning);
    const auto opened = session->open(settings_, peer, service_of<Clock>(executor).now());
    if (!opened) return opened.error();
    return std::unique_ptr<TlsSession>{std::move(session)};
  }

 private:
  Settings settings_;
};

}  // namespace probekit::detail::tls::inline PROBEKIT_ASIO_NAMESPACE
