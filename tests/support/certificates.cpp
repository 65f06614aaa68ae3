#include "support/certificates.hpp"

#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <stdexcept>

#include "support/files.hpp"

namespace support {
namespace {

struct Issued {
  std::shared_ptr<EVP_PKEY> key;
  std::shared_ptr<X509> certificate;
  Certificate files;
};

struct Subject {
  std::string name{};
  const Issued* issuer = nullptr;  // none: a certificate authority
  std::chrono::seconds lifetime = std::chrono::days{365};
  const char* alternative_names = "DNS:localhost,DNS:service.test,IP:127.0.0.1,IP:::1";
};

void require_openssl(int status, const std::string& step) {
  if (status <= 0) throw std::runtime_error{"cannot make a test certificate: " + step};
}

void add_extension(X509* certificate, int id, const char* value) {
  const std::shared_ptr<X509_EXTENSION> extension{X509V3_EXT_conf_nid(nullptr, nullptr, id, value),
                                                  X509_EXTENSION_free};
  require_openssl(X509_add_ext(certificate, extension.get(), -1), value);
}

void save(const Issued& issued) {
  const std::shared_ptr<BIO> cert{BIO_new_file(issued.files.cert_file.c_str(), "w"), BIO_free};
  const std::shared_ptr<BIO> key{BIO_new_file(issued.files.key_file.c_str(), "w"), BIO_free};
  require_openssl(PEM_write_bio_X509(cert.get(), issued.certificate.get()), "writing it");
  require_openssl(
      PEM_write_bio_PrivateKey(key.get(), issued.key.get(), nullptr, nullptr, 0, nullptr, nullptr),
      "writing its key");
}

Issued issue(const TempDir& dir, long serial, const Subject& subject) {
  Issued issued{.key = {EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free},
                .certificate = {X509_new(), X509_free},
                .files = {dir / (subject.name + ".crt"), dir / (subject.name + ".key")}};
  const Issued& issuer = subject.issuer ? *subject.issuer : issued;
  X509* certificate = issued.certificate.get();

  X509_set_version(certificate, X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(certificate), serial);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -7L * 24 * 60 * 60);
  X509_gmtime_adj(X509_getm_notAfter(certificate), static_cast<long>(subject.lifetime.count()));
  const std::unique_ptr<X509_NAME, decltype(&X509_NAME_free)> name{X509_NAME_new(), X509_NAME_free};
  X509_NAME_add_entry_by_txt(name.get(), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(subject.name.c_str()), -1, -1,
                             0);
  X509_set_subject_name(certificate, name.get());
  X509_set_issuer_name(certificate, X509_get_subject_name(issuer.certificate.get()));
  require_openssl(X509_set_pubkey(certificate, issued.key.get()), "making a key");
  if (subject.issuer) {
    add_extension(certificate, NID_subject_alt_name, subject.alternative_names);
  } else {
    add_extension(certificate, NID_basic_constraints, "critical,CA:TRUE");
    add_extension(certificate, NID_key_usage, "critical,keyCertSign");
  }
  require_openssl(X509_sign(certificate, issuer.key.get(), EVP_sha256()), "signing");
  save(issued);
  return issued;
}

Certificates issue_all(const TempDir& dir) {
  long serial = 0;
  const auto make = [&](const Subject& subject) { return issue(dir, ++serial, subject); };
  const Issued ca = make({.name = "ca"});
  const Issued other_ca = make({.name = "other-ca"});
  return {
      .ca = ca.files,
      .server = make({.name = "server", .issuer = &ca}).files,
      .client = make({.name = "client", .issuer = &ca}).files,
      .expiring = make({.name = "expiring", .issuer = &ca, .lifetime = expiring_lifetime}).files,
      .expired = make({.name = "expired", .issuer = &ca, .lifetime = std::chrono::days{-1}}).files,
      .wrong_name =
          make({.name = "wrong-name", .issuer = &ca, .alternative_names = "DNS:other.test"}).files,
      .other_ca = other_ca.files,
      .stranger = make({.name = "stranger", .issuer = &other_ca}).files,
  };
}

}  // namespace

const Certificates& certificates() {
  static const TempDir dir;
  static const Certificates all = issue_all(dir);
  return all;
}

}  // namespace support
