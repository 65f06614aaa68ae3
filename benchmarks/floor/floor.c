// The floor: the fewest system calls that make a probe, with fixed bytes, no parser and no timer.
// usage: bench_floor tcp|[kept-]http|[kept-]https|grpc|exec|slow-exec PORT [PORT_COUNT]
// Like every client here, it reads a count, makes that many probes, prints how many passed, and
// repeats. Lane N dials PORT + N, but for gRPC, whose server has one port. With a PORT_COUNT,
// the lanes move on through that many ports. With `kept-`, a lane keeps its connection.
#define _GNU_SOURCE  // NOLINT(*-reserved-identifier,*-identifier-naming): glibc names it
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <openssl/ssl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

enum { lane_count = 32 };
enum Kind { tcp, http, https, grpc, exec, slow_exec, kind_count };
enum Outcome { pending, passed, failed };

struct Lane {
  int port_offset;
  int fd;
  pid_t pid;  // 0 unless it has a child.
  SSL* ssl;
  bool watched, asked;
  size_t size;
  unsigned char reply[1024];
};

#define HTTP_HEAD \
  "GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\nUser-Agent: kube-probe/1.34\r\nAccept: */*\r\n"
static const char* http_request = HTTP_HEAD "Connection: close\r\n\r\n";

static const char grpc_request[] =
    "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
    "\0\0\0\4\0\0\0\0\0"    // SETTINGS
    "\0\0\x4b\1\4\0\0\0\1"  // HEADERS, of 75 bytes
    "\x83\x86"              // POST, http
    "\4\34/grpc.health.v1.Health/Check"
    "\1\011127.0.0.1"
    "\17\20\20application/grpc"
    "\0\2te\10trailers"
    "\0\0\5\0\1\0\0\0\1"  // DATA, ending the stream
    "\0\0\0\0\0";         // an empty message

static enum Kind kind;
static bool kept;
static int first_port, port_count;
static int epoll;
static SSL_CTX* tls;

static enum Outcome await(struct Lane* lane, uint32_t events) {
  if (lane->watched) return pending;
  lane->watched = true;
  struct epoll_event event = {.events = events | EPOLLET, .data.ptr = lane};
  return epoll_ctl(epoll, EPOLL_CTL_ADD, lane->fd, &event) == 0 ? pending : failed;
}

static int dial(const struct Lane* lane) {
  const struct sockaddr_in address = {.sin_family = AF_INET,
                                      .sin_port = htons((uint16_t)(first_port + lane->port_offset)),
                                      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  return connect(lane->fd, (const struct sockaddr*)&address, sizeof address);
}

// On loopback a connection is nearly always made by the time connect returns, so each step tries
// first and waits only if it must.
static enum Outcome step_tcp(struct Lane* lane) {
  if (dial(lane) == 0) return passed;
  return errno == EALREADY ? await(lane, EPOLLOUT) : failed;
}

static enum Outcome judge_http(const struct Lane* lane) {
  if (lane->size < 12 || memcmp(lane->reply + lane->size - 6, "\r\n\r\nok", 6) != 0) return pending;
  return memcmp(lane->reply, "HTTP/1.1 200", 12) == 0 ? passed : failed;
}

// Passes at the trailers, if a message before them said SERVING.
static enum Outcome judge_grpc(const struct Lane* lane) {
  bool serving = false;
  for (size_t at = 0; at + 9 <= lane->size;) {
    const unsigned char* frame = lane->reply + at;
    const size_t length = (size_t)frame[1] << 8 | frame[2];
    at += 9 + length;
    if (at > lane->size) break;
    if (frame[3] == 0) serving = length == 7 && memcmp(frame + 14, "\10\1", 2) == 0;
    if (frame[3] == 1 && (frame[4] & 1) != 0) return serving ? passed : failed;
  }
  return pending;
}

static enum Outcome step_plain(struct Lane* lane) {
  if (!lane->asked) {
    const char* request = kind == grpc ? grpc_request : http_request;
    const size_t size = kind == grpc ? sizeof grpc_request - 1 : strlen(http_request);
    lane->asked = send(lane->fd, request, size, MSG_NOSIGNAL) >= 0;
    if (lane->asked) return await(lane, EPOLLIN);
    return errno == EAGAIN ? await(lane, EPOLLIN | EPOLLOUT) : failed;
  }
  const ssize_t count =
      recv(lane->fd, lane->reply + lane->size, sizeof lane->reply - lane->size, 0);
  if (count <= 0) return count < 0 && errno == EAGAIN ? pending : failed;
  lane->size += (size_t)count;
  return kind == grpc ? judge_grpc(lane) : judge_http(lane);
}

// Records collect in memory, so that the end of the handshake and the request share a write.
static enum Outcome flush_tls(struct Lane* lane) {
  BIO* outgoing = SSL_get_wbio(lane->ssl);
  char* bytes = NULL;
  const long size = BIO_get_mem_data(outgoing, &bytes);
  const ssize_t sent = size > 0 ? send(lane->fd, bytes, (size_t)size, MSG_NOSIGNAL) : 0;
  if (sent != size) return sent < 0 && errno == EAGAIN ? await(lane, EPOLLIN | EPOLLOUT) : failed;
  BIO_reset(outgoing);
  return await(lane, EPOLLIN);
}

static enum Outcome step_tls(struct Lane* lane) {
  if (lane->ssl == NULL) {
    lane->ssl = SSL_new(tls);
    SSL_set_bio(lane->ssl, BIO_new_socket(lane->fd, BIO_NOCLOSE), BIO_new(BIO_s_mem()));
    SSL_set_connect_state(lane->ssl);
  }
  int count = 0;
  if (lane->asked) {
    count = SSL_read(lane->ssl, lane->reply, sizeof lane->reply);
    lane->size = count > 0 ? (size_t)count : 0;
    if (count > 0) return judge_http(lane) == passed ? passed : failed;
  } else {
    count = SSL_write(lane->ssl, http_request, (int)strlen(http_request));
    lane->asked = count > 0;
  }
  if (count <= 0 && SSL_get_error(lane->ssl, count) != SSL_ERROR_WANT_READ) return failed;
  return flush_tls(lane);
}

// The command prints nothing, so the one event is the hang-up of its pipe.
static enum Outcome step_exec(struct Lane* lane) {
  int status = 0;
  const pid_t ended = waitpid(lane->pid, &status, lane->watched ? 0 : WNOHANG);
  // One shot, since a child that is still starting may hold this end past our close.
  if (ended == 0) return await(lane, EPOLLIN | EPOLLONESHOT);
  return ended == lane->pid && status == 0 ? passed : failed;
}

static enum Outcome step(struct Lane* lane) {
  if (lane->pid != 0) return step_exec(lane);
  if (kind == tcp) return step_tcp(lane);
  return kind == https ? step_tls(lane) : step_plain(lane);
}

static enum Outcome spawn(struct Lane* lane) {
  static char* const quick[] = {"/bin/true", NULL};
  static char* const slow[] = {"/bin/sleep", "0.1", NULL};
  char* const* argv = kind == exec ? quick : slow;
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return failed;
  lane->fd = ends[0];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  const int error = posix_spawn(&lane->pid, argv[0], &actions, NULL, argv, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  return error == 0 ? pending : failed;
}

static enum Outcome begin(struct Lane* lane) {
  lane->size = 0;
  lane->asked = false;
  if (lane->fd >= 0) return step(lane);
  lane->watched = false;
  if (kind == exec || kind == slow_exec) return spawn(lane);
  lane->port_offset = (lane->port_offset + lane_count) % port_count;
  lane->fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (lane->fd < 0) return failed;
  return dial(lane) == 0 || errno == EINPROGRESS ? step(lane) : failed;
}

struct Round {
  long unstarted, unfinished, passes;
};

static void hang_up(struct Lane* lane) {
  SSL_free(lane->ssl);
  lane->ssl = NULL;
  lane->pid = 0;
  close(lane->fd);
  lane->fd = -1;
}

// Books an outcome, and keeps the lane busy for as long as there are probes to start.
static void settle(struct Round* round, struct Lane* lane, enum Outcome outcome) {
  while (outcome != pending) {
    if (!kept || outcome == failed) hang_up(lane);
    round->passes += outcome == passed;
    --round->unfinished;
    if (round->unstarted == 0) return;
    --round->unstarted;
    outcome = begin(lane);
  }
}

// A quick command has exited once the other lanes have had their turn, and is then never watched.
// True if there was a child to look at.
static bool look_at_new_children(struct Round* round, struct Lane* lanes) {
  bool found = false;
  for (struct Lane* lane = lanes; lane < lanes + lane_count; ++lane) {
    if (lane->pid == 0 || lane->watched) continue;
    found = true;
    settle(round, lane, step_exec(lane));
  }
  return found;
}

static long run(struct Lane* lanes, long count) {
  struct Round round = {.unstarted = count, .unfinished = count};
  for (int i = 0; i < lane_count && round.unstarted > 0; ++i) {
    --round.unstarted;
    settle(&round, &lanes[i], begin(&lanes[i]));
  }
  while (round.unfinished > 0) {
    const bool busy = kind >= exec && look_at_new_children(&round, lanes);
    struct epoll_event events[lane_count];
    const int ready = epoll_wait(epoll, events, lane_count, busy ? 0 : -1);
    for (int i = 0; i < ready; ++i) settle(&round, events[i].data.ptr, step(events[i].data.ptr));
  }
  return round.passes;
}

static int accept_any_chain(X509_STORE_CTX* chain, void* unused) {
  (void)chain;
  (void)unused;
  return 1;
}

static void set_up_tls(void) {
  tls = SSL_CTX_new(TLS_client_method());
  SSL_CTX_set1_groups_list(tls, "X25519");
  SSL_CTX_set_ciphersuites(tls, "TLS_AES_128_GCM_SHA256");
  SSL_CTX_set_min_proto_version(tls, TLS1_3_VERSION);
  SSL_CTX_set_session_cache_mode(tls, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_cert_verify_callback(tls, accept_any_chain, NULL);
  SSL_CTX_set_read_ahead(tls, 1);
}

int main(int argc, char** argv) {
  static const char* const names[kind_count] = {"tcp",  "http", "https",
                                                "grpc", "exec", "slow-exec"};
  kept = argc >= 3 && strncmp(argv[1], "kept-http", 9) == 0;
  if (kept) http_request = HTTP_HEAD "\r\n";
  while (argc >= 3 && kind < kind_count && strcmp(argv[1] + (kept ? 5 : 0), names[kind]) != 0)
    ++kind;
  port_count = kind == grpc ? 1 : lane_count;
  if (argc == 4) port_count = atoi(argv[3]);
  if (argc < 3 || argc > 4 || kind == kind_count || port_count < 1) {
    fputs("usage: bench_floor tcp|[kept-]http|[kept-]https|grpc|exec|slow-exec PORT [PORT_COUNT]\n",
          stderr);
    return 2;
  }
  first_port = atoi(argv[2]);
  if (kind == https) set_up_tls();
  epoll = epoll_create1(EPOLL_CLOEXEC);
  static struct Lane lanes[lane_count];
  for (int i = 0; i < lane_count; ++i) lanes[i] = (struct Lane){.port_offset = i, .fd = -1};
  for (long count = 0; scanf("%ld", &count) == 1; fflush(stdout))
    printf("%ld\n", run(lanes, count));
  return 0;
}
