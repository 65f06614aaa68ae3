#pragma once

// Certificates and keys from files, from memory and from the system.

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <variant>
#include <vector>

#include <probekit/detail/os/files.hpp>
#include <probekit/detail/os/root_store.hpp>
#include <probekit/detail/tls/openssl.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>
#include <probekit/file.hpp>
#include <probekit/tls_options.hpp>

namespace probekit::detail::tls {

/// One file or text. A whole system's roots take about 200 KiB.
inline constexpr std::size_t max_pem_size = std::size_t{16} << 20U;

using Certificates = std::vector<Owned<X509>>;

inline Error too_large() { return {"larger than 16 MiB"}; }

inline Expected<Owned<BIO>> open_pem(const PemText& pem) {
  if (pem.text.size() > max_pem_size) return too_large();
  Owned<BIO> bio{BIO_new_mem_buf(pem.text.data(), static_cast<int>(pem.text.size()))};
  if (!bio) return Error{"out of memory"};
  return bio;
}

/// The whole file, in memory that is wiped when freed.
inline Expected<Owned<BIO>> open_pem(const PemFile& pem) {
  if (pem.path.find('\0') != std::string::npos) return Error{"the path holds a NUL byte"};
  std::error_code error;
  // Opening a FIFO would wait for a writer.
  if (!std::filesystem::is_regular_file(to_path(pem.path), error)) {
    return Error{error ? error.message() : "not a regular file"};
  }
  auto bytes = read_file(to_path(pem.path), max_pem_size);
  if (!bytes && bytes.error() == std::errc::file_too_large) return too_large();
  if (!bytes) return Error{bytes.error().message()};
  Owned<BIO> copy{BIO_new(BIO_s_mem())};
  const int size = static_cast<int>(bytes->size());
  const bool kept = copy && BIO_write(copy.get(), bytes->data(), size) == size;
  OPENSSL_cleanse(bytes->data(), bytes->size());
  if (!kept) return Error{"out of memory"};
  BIO_set_mem_eof_return(copy.get(), 0);
  return copy;
}

template <class... Sources>
Expected<Owned<BIO>> open_pem(const std::variant<Sources...>& source) {
  if (const auto* file = std::get_if<PemFile>(&source)) return open_pem(*file);
  if (const auto* text = std::get_if<PemText>(&source)) return open_pem(*text);
  return Error{"none was given"};
}

/// Stands in for OpenSSL's prompt on the terminal, and notes that it was wanted.
inline int refuse_password(char* /*buffer*/, int /*size*/, int /*writing*/, void* wanted) {
  if (wanted != nullptr) *static_cast<bool*>(wanted) = true;
  return -1;
}

/// All or nothing, so that a file caught half written is not taken for a shorter one.
template <class Source>
Expected<Certificates> read_certificates(const Source& source) {
  const auto bio = open_pem(source);
  if (!bio) return bio.error();
  Certificates certificates;
  while (Owned<X509> next{PEM_read_bio_X509_AUX(bio->get(), nullptr, refuse_password, nullptr)}) {
    certificates.push_back(std::move(next));
  }
  const bool at_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  const Trouble trouble = take_trouble();
  if (!at_end) {
    return Error{"certificate " + std::to_string(certificates.size() + 1) +
                 " is damaged: " + trouble.text()};
  }
  if (certificates.empty()) return Error{"no PEM certificate found"};
  return certificates;
}

template <class Source>
Expected<Owned<EVP_PKEY>> read_key(const Source& source) {
  const auto bio = open_pem(source);
  if (!bio) return bio.error();
  bool encrypted = false;
  Owned<EVP_PKEY> key{PEM_read_bio_PrivateKey(bio->get(), nullptr, refuse_password, &encrypted)};
  if (key) return key;
  return Error{encrypted ? "the key is encrypted; decrypt it first" : "no PEM private key found"};
}

/// Adds the certificates that `openssl rehash` has indexed in a folder.
inline void read_hashed_folder(const std::string& path, Certificates& roots) {
  constexpr std::size_t hash_length = 8;
  std::error_code error;
  for (std::filesystem::directory_iterator entry{to_path(path), error};
       !error && entry != end(entry); entry.increment(error)) {
    const std::string name = path_text(entry->path().filename());
    if (name.find('.') != hash_length || !is_digit(name.back())) continue;
    auto found = read_certificates(PemFile{path_text(entry->path())});
    if (found) roots.push_back(std::move(found->front()));
  }
}

/// Passes over what OpenSSL cannot read: one odd root must not cost all the others.
inline Certificates parse_der(const std::vector<std::string>& encoded) {
  const ErrorScope scope;
  Certificates certificates;
  for (const std::string& der : encoded) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(der.data());
    Owned<X509> next{d2i_X509(nullptr, &bytes, static_cast<long>(der.size()))};
    if (next) certificates.push_back(std::move(next));
  }
  return certificates;
}

/// The first bundle that exists. An OpenSSL that is not the distribution's own has none.
inline std::string system_bundle() {
  for (const char* path : {X509_get_default_cert_file(), "/etc/ssl/certs/ca-certificates.crt",
                           "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"}) {
    if (std::error_code error; std::filesystem::exists(path, error)) return path;
  }
  return {};
}

/// Reads them all now. OpenSSL would open files in mid-handshake, where running out of descriptors
/// looks like an untrusted server.
inline Expected<Certificates> read_system_roots() {
  std::string bundle = own_variable("SSL_CERT_FILE");
  std::string folders = own_variable("SSL_CERT_DIR");
  const auto store = bundle.empty() ? read_root_store() : std::nullopt;
  if (!store && bundle.empty()) bundle = system_bundle();
  if (!store && bundle.empty() && folders.empty()) folders = X509_get_default_cert_dir();

  Certificates roots = store ? parse_der(*store) : Certificates{};
  if (!bundle.empty()) {
    auto found = read_certificates(PemFile{bundle});
    if (!found) return Error{quote(bundle) + ": " + found.error().message};
    roots = std::move(*found);
  }
  for (std::size_t start = 0; start < folders.size();) {
    const std::string folder =
        folders.substr(start, folders.find(folder_list_separator, start) - start);
    read_hashed_folder(folder, roots);
    start += folder.size() + 1;
  }
  if (roots.empty()) return Error{"the system has none; install them or set SSL_CERT_FILE"};
  return roots;
}

}  // namespace probekit::detail::tls
