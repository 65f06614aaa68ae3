#pragma once

// The TLS that a database's URL asks for. A value that we do not know never means less of it.

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <probekit/detail/os/files.hpp>
#include <probekit/detail/tls/context.hpp>
#include <probekit/detail/tls/session.hpp>
#include <probekit/detail/url/parts.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>
#include <probekit/substitution.hpp>
#include <probekit/tls.hpp>

namespace probekit::detail::url::inline PROBEKIT_ASIO_NAMESPACE {

/// Whether an option for TLS, of any driver, holds a `$(VAR)`.
inline bool tls_needs_variables(const Parts& parts) {
  return std::any_of(parts.query.begin(), parts.query.end(), [](const auto& option) {
    return option.first.starts_with("ssl") && mask_references(option.second) != option.second;
  });
}

/// `prefer` counts, since a server is as ready in clear text.
inline bool means_no(std::string_view value) {
  constexpr auto words = std::to_array<std::string_view>(
      {"0", "false", "no", "off", "none", "cert_none", "disable", "disabled", "allow", "prefer"});
  return std::find(words.begin(), words.end(), value) != words.end();
}

class TlsOptionReader {
 public:
  TlsOptionReader(const Parts& parts, Substitution& substitution) noexcept
      : parts_(&parts), substitution_(&substitution) {}

  /// It blocks to read roots.
  Expected<TlsSlot> read() const {
    if (parts_->kind == Kind::postgres) return as_libpq();
    return parts_->kind == Kind::redis ? as_redis_py() : TlsSlot{};
  }

 private:
  std::string value(std::string_view name) const {
    return substitution_->value(parts_->option(name));
  }

  std::string word(std::string_view name, std::string_view otherwise) const {
    const std::string text = value(name);
    return lower_case(text.empty() ? otherwise : std::string_view{text});
  }

  Expected<TlsSlot> as_libpq() const {
    const std::string mode = word("sslmode", word("ssl", "no"));
    if (means_no(mode)) return TlsSlot{};
    if (mode.starts_with("verify")) return verified("sslrootcert", !mode.ends_with("ca"));
    std::error_code ignored;
    const bool has_roots =
        mode == "require" && std::filesystem::exists(to_path(value("sslrootcert")), ignored);
    return has_roots ? verified("sslrootcert", false) : TlsSlot{Tls{}};
  }

  Expected<TlsSlot> as_redis_py() const {
    if (parts_->scheme != "rediss" && means_no(word("ssl", "no"))) return TlsSlot{};
    const bool has_roots = !value("ssl_ca_certs").empty();
    if (means_no(word("ssl_cert_reqs", has_roots ? "required" : "none"))) return TlsSlot{Tls{}};
    return verified("ssl_ca_certs", !means_no(word("ssl_check_hostname", "true")));
  }

  Expected<TlsSlot> verified(std::string_view roots_option, bool verifies_name) const {
    TlsSources sources{.roots = SystemRoots{}};
    if (const std::string path = value(roots_option); !path.empty() && path != "system") {
      sources.roots = PemFile{path};
    }
    tls::Settings settings{};
    settings.credentials = std::make_shared<tls::ReloadableContext>();
    settings.verifies_name = verifies_name;
    if (const auto loaded = settings.credentials->reload(std::move(sources)); !loaded) {
      const bool is_secret = substitution_->holds_secret(parts_->option(roots_option));
      return Error{concat(
          {roots_option, ": ", is_secret ? "cannot load the TLS roots" : loaded.error().message})};
    }
    return TlsSlotAccess::fill(std::make_shared<const tls::Provider>(std::move(settings)));
  }

  const Parts* parts_;
  Substitution* substitution_;
};

}  // namespace probekit::detail::url::inline PROBEKIT_ASIO_NAMESPACE
