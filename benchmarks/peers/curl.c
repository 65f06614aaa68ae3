// libcurl's multi interface at its cheapest: reused handles, driven by epoll.
// usage: bench_curl tcp|http|https PORT, or --version      (see floor.c for the rest)
#include <curl/curl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

enum { lane_count = 32 };

static int epoll;
static long next_timeout_ms = -1;
static bool connect_only;

static int on_socket(CURL* easy, curl_socket_t fd, int what, void* multi, void* known) {
  (void)easy;
  struct epoll_event event = {
      .events = (what & CURL_POLL_IN ? EPOLLIN : 0U) | (what & CURL_POLL_OUT ? EPOLLOUT : 0U),
      .data.fd = fd};
  int change = known ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
  if (what == CURL_POLL_REMOVE) change = EPOLL_CTL_DEL;
  epoll_ctl(epoll, change, fd, &event);
  if (change == EPOLL_CTL_ADD) curl_multi_assign(multi, fd, &epoll);
  return 0;
}

static int on_timer(CURLM* multi, long timeout_ms, void* unused) {
  (void)multi;
  (void)unused;
  next_timeout_ms = timeout_ms;
  return 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the type
static size_t discard(char* bytes, size_t size, size_t count, void* unused) {
  (void)bytes;
  (void)unused;
  return size * count;
}

static CURL* make_lane(const char* scheme, int port, struct curl_slist* headers) {
  char url[64];
  snprintf(url, sizeof url, "%s://127.0.0.1:%d/healthz", scheme, port);
  CURL* easy = curl_easy_init();
  curl_easy_setopt(easy, CURLOPT_URL, url);
  curl_easy_setopt(easy, CURLOPT_PROXY, "");
  curl_easy_setopt(easy, CURLOPT_USERAGENT, "kube-probe/1.34");
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(easy, CURLOPT_CONNECT_ONLY, (long)connect_only);
  curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, 1L);
  curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, 5000L);
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
  curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
  curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
  curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
  curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
  curl_easy_setopt(easy, CURLOPT_SSL_SESSIONID_CACHE, 0L);
  curl_easy_setopt(easy, CURLOPT_SSL_EC_CURVES, "X25519");
  return easy;
}

static void turn(CURLM* multi) {
  struct epoll_event events[lane_count];
  int running = 0;
  const int ready = epoll_wait(epoll, events, lane_count, (int)next_timeout_ms);
  for (int i = 0; i < ready; ++i) curl_multi_socket_action(multi, events[i].data.fd, 0, &running);
  if (ready == 0 || next_timeout_ms == 0) {
    next_timeout_ms = -1;
    curl_multi_socket_action(multi, CURL_SOCKET_TIMEOUT, 0, &running);
  }
}

static long run(CURLM* multi, CURL** lanes, long count) {
  long started = 0;
  long passes = 0;
  for (; started < lane_count && started < count; ++started) {
    curl_multi_add_handle(multi, lanes[started]);
  }
  for (long finished = 0; finished < count;) {
    turn(multi);
    int left = 0;
    for (CURLMsg* done = NULL; (done = curl_multi_info_read(multi, &left)) != NULL; ++finished) {
      CURL* easy = done->easy_handle;
      long status = 0;
      curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
      passes += done->data.result == CURLE_OK && (connect_only || status == 200);
      curl_multi_remove_handle(multi, easy);
      if (started++ < count) curl_multi_add_handle(multi, easy);
    }
  }
  return passes;
}

int main(int argc, char** argv) {
  if (argc == 2 && strcmp(argv[1], "--version") == 0) {
    printf("libcurl %s\n", curl_version_info(CURLVERSION_NOW)->version);
    return 0;
  }
  if (argc != 3) {
    fputs("usage: bench_curl tcp|http|https PORT\n", stderr);
    return 2;
  }
  connect_only = strcmp(argv[1], "tcp") == 0;
  epoll = epoll_create1(EPOLL_CLOEXEC);
  curl_global_init(CURL_GLOBAL_DEFAULT);
  CURLM* multi = curl_multi_init();
  curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, multi);
  curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, on_timer);
  struct curl_slist* headers = curl_slist_append(NULL, "Connection: close");
  CURL* lanes[lane_count];
  for (int i = 0; i < lane_count; ++i) {
    lanes[i] = make_lane(connect_only ? "http" : argv[1], atoi(argv[2]) + i, headers);
  }
  for (long count = 0; scanf("%ld", &count) == 1; fflush(stdout)) {
    printf("%ld\n", run(multi, lanes, count));
  }
  return 0;
}
