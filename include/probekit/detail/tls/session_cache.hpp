#pragma once

#include <chrono>
#include <cstddef>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/tls/openssl.hpp>
#include <probekit/duration.hpp>

namespace probekit::detail::tls {

/// Servers remembered for each set of credentials.
inline constexpr std::size_t max_cached_sessions = 4096;

/// A resumed handshake shows no certificate, and each renews the ticket, so without a limit a
/// replaced certificate would never be seen.
inline constexpr Duration max_session_age = std::chrono::minutes{10};

using WallTime = std::chrono::time_point<std::chrono::system_clock, std::chrono::seconds>;

/// What the full handshake found, which the resumed ones after it inherit.
struct Origin {
  TimePoint time{};
  WallTime certificate_end{};
};

struct Resumable {
  Owned<SSL_SESSION> session{};
  Origin origin{};
};

/// The latest session of each server; the one unused for longest makes room. Thread-safe.
class SessionCache {
 public:
  /// A copy, since OpenSSL marks a TLS 1.3 session as spent once it is used. Null if none is fit.
  Resumable find(std::string_view key, TimePoint now) {
    const std::scoped_lock lock{mutex_};
    const auto found = index_.find(key);
    if (found == index_.end()) return {};
    entries_.splice(entries_.end(), entries_, found->second);
    const Resumable& held = found->second->second;
    if (now >= later(held.origin.time, max_session_age)) return {};
    return {Owned<SSL_SESSION>{SSL_SESSION_dup(held.session.get())}, held.origin};
  }

  void store(const std::string& key, Resumable resumable) {
    const std::scoped_lock lock{mutex_};
    if (const auto found = index_.find(key); found != index_.end()) {
      found->second->second = std::move(resumable);
      return;
    }
    if (index_.size() == max_cached_sessions) erase(entries_.begin());
    Entries added;
    added.emplace_back(key, std::move(resumable));
    index_.emplace(added.front().first, added.begin());
    entries_.splice(entries_.end(), added);
  }

  void forget(std::string_view key) {
    const std::scoped_lock lock{mutex_};
    if (const auto found = index_.find(key); found != index_.end()) erase(found->second);
  }

 private:
  using Entries = std::list<std::pair<std::string, Resumable>>;

  void erase(Entries::iterator entry) {
    index_.erase(entry->first);
    entries_.erase(entry);
  }

  std::mutex mutex_;
  Entries entries_;
  std::map<std::string_view, Entries::iterator> index_;
};

}  // namespace probekit::detail::tls
