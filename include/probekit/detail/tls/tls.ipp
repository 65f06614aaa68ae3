#pragma once

#include <memory>
#include <optional>
#include <utility>

#include <probekit/detail/tls/context.hpp>
#include <probekit/detail/tls/session.hpp>
#include <probekit/tls.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

Expected<TlsCredentials> TlsCredentials::load(TlsSources sources) {
  TlsCredentials credentials;
  credentials.shared_ = std::make_shared<detail::tls::ReloadableContext>();
  const auto loaded = credentials.reload(std::move(sources));
  if (!loaded) return loaded.error();
  return credentials;
}

Expected<void> TlsCredentials::reload(std::optional<TlsSources> sources) const {
  if (!shared_) return Error{"cannot reload TLS credentials that were never loaded"};
  return shared_->reload(std::move(sources));
}

Tls::operator TlsSlot() const {
  return detail::TlsSlotAccess::fill(
      std::make_shared<const detail::tls::Provider>(detail::tls::Settings{
          credentials.shared_, server_name, expiry_warning, min_version, resume_sessions}));
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
