#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/detail/os/windows/api.hpp>
#include <probekit/detail/util/scope_exit.hpp>

// It needs <windows.h> before it.
#include <wincrypt.h>

// OpenSSL's types have these names. Its own headers remove the macros too, if they come later.
#undef OCSP_REQUEST
#undef OCSP_RESPONSE
#undef PKCS7_ISSUER_AND_SERIAL
#undef PKCS7_SIGNER_INFO
#undef X509_EXTENSIONS
#undef X509_NAME

namespace probekit::detail {

/// The store also has roots that are only for signing code, or that have been turned off.
inline bool vouches_for_servers(const CERT_CONTEXT* root) {
  DWORD size = 0;
  if (::CertGetEnhancedKeyUsage(root, 0, nullptr, &size) == FALSE) return false;
  std::vector<CERT_ENHKEY_USAGE> uses(size / sizeof(CERT_ENHKEY_USAGE) + 1);
  ::SetLastError(0);
  if (::CertGetEnhancedKeyUsage(root, 0, uses.data(), &size) == FALSE) return false;
  const std::span names{uses.front().rgpszUsageIdentifier, uses.front().cUsageIdentifier};
  // An empty list means either every use or none.
  if (names.empty()) return ::GetLastError() == static_cast<DWORD>(CRYPT_E_NOT_FOUND);
  return std::ranges::any_of(
      names, [](std::string_view name) { return name == szOID_PKIX_KP_SERVER_AUTH; });
}

/// The user's and the machine's roots, in DER. OpenSSL's default paths are not to be read here:
/// any user may be able to make them.
inline std::optional<std::vector<std::string>> read_root_store() {
  std::vector<std::string> roots;
  const HCERTSTORE store =
      ::CertOpenStore(CERT_STORE_PROV_SYSTEM_W, 0, 0,
                      CERT_SYSTEM_STORE_CURRENT_USER | CERT_STORE_READONLY_FLAG, L"ROOT");
  if (store == nullptr) return roots;
  const ScopeExit close{[store] { ::CertCloseStore(store, 0); }};
  for (const CERT_CONTEXT* root = nullptr;
       (root = ::CertEnumCertificatesInStore(store, root)) != nullptr;) {
    if (!vouches_for_servers(root)) continue;
    roots.emplace_back(reinterpret_cast<const char*>(root->pbCertEncoded), root->cbCertEncoded);
  }
  return roots;
}

}  // namespace probekit::detail
