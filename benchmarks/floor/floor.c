// The floor: the fewest system calls that make a probe, with fixed bytes, no parser and no timer.
// usage: bench_floor tcp|http|https|grpc|exec PORT
// Like every client here, it reads a count, makes that many probes, prints how many passed, and
// repeats. Lane N dials PORT + N, but for gRPC, whose server has one port.
#define _GNU_SOURCE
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
enum Kind { tcp, http, https, grpc, exec, kind_count };
enum Outcome { pending, passed, failed };

struct Lane {
  struct sockaddr_in address;
  int fd;
  pid_t pid;
  SSL* ssl;
  bool watched, asked;
  size_t size;
  unsigned char reply[1024];
};

static const char http_request[] =
    "GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\nUser-Agent: kube-probe/1.34\r\n"
    "Accept: */*\r\nConnection: close\r\n\r\n";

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
static int epoll;
static SSL_CTX* tls;

static enum Outcome await(struct Lane* lane, uint32_t events) {
  if (lane->watched) return pending;
  lane->watched = true;
  struct epoll_event event = {.events = events | EPOLLET, .data.ptr = lane};
  return epoll_ctl(epoll, EPOLL_CTL_ADD, lane->fd, &event) == 0 ? pending : failed;
}

static int dial(const struct Lane* lane) {
  return connect(lane->fd, (const struct sockaddr*)&lane->address, sizeof lane->address);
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
    const size_t size = (kind == grpc ? sizeof grpc_request : sizeof http_request) - 1;
    lane->asked = send(lane->fd, request, size, MSG_NOSIGNAL) > 0;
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
  if (size > 0 && send(lane->fd, bytes, (size_t)size, MSG_NOSIGNAL) != size) {
    return errno == EAGAIN ? await(lane, EPOLLIN | EPOLLOUT) : failed;
  }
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
    count = SSL_write(lane->ssl, http_request, sizeof http_request - 1);
    lane->asked = count > 0;
  }
  if (count <= 0 && SSL_get_error(lane->ssl, count) != SSL_ERROR_WANT_READ) return failed;
  return flush_tls(lane);
}

// The command prints nothing, so the one event is the hang-up of its pipe.
static enum Outcome step_exec(struct Lane* lane) {
  int status = 0;
  return waitpid(lane->pid, &status, 0) == lane->pid && status == 0 ? passed : failed;
}

static enum Outcome step(struct Lane* lane) {
  if (kind == exec) return step_exec(lane);
  if (kind == tcp) return step_tcp(lane);
  return kind == https ? step_tls(lane) : step_plain(lane);
}

static enum Outcome spawn(struct Lane* lane) {
  static char program[] = "/bin/true";
  char* const argv[] = {program, NULL};
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return failed;
  lane->fd = ends[0];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  const int error = posix_spawn(&lane->pid, program, &actions, NULL, argv, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  // One shot, since a child that is still starting may hold this end past our close.
  return error == 0 ? await(lane, EPOLLIN | EPOLLONESHOT) : failed;
}

static enum Outcome begin(struct Lane* lane) {
  lane->fd = -1;
  lane->size = 0;
  lane->watched = lane->asked = false;
  if (kind == exec) return spawn(lane);
  lane->fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  return dial(lane) == 0 || errno == EINPROGRESS ? step(lane) : failed;
}

struct Round {
  long unstarted, unfinished, passes;
};

// Books an outcome, and keeps the lane busy for as long as there are probes to start.
static void settle(struct Round* round, struct Lane* lane, enum Outcome outcome) {
  while (outcome != pending) {
    SSL_free(lane->ssl);
    lane->ssl = NULL;
    close(lane->fd);
    round->passes += outcome == passed;
    --round->unfinished;
    if (round->unstarted == 0) return;
    --round->unstarted;
    outcome = begin(lane);
  }
}

static long run(struct Lane* lanes, long count) {
  struct Round round = {.unstarted = count, .unfinished = count};
  for (int i = 0; i < lane_count && round.unstarted > 0; ++i) {
    --round.unstarted;
    settle(&round, &lanes[i], begin(&lanes[i]));
  }
  while (round.unfinished > 0) {
    struct epoll_event events[lane_count];
    const int ready = epoll_wait(epoll, events, lane_count, -1);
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
  static const char* const names[kind_count] = {"tcp", "http", "https", "grpc", "exec"};
  while (argc == 3 && kind < kind_count && strcmp(argv[1], names[kind]) != 0) ++kind;
  if (argc != 3 || kind == kind_count) {
    fputs("usage: bench_floor tcp|http|https|grpc|exec PORT\n", stderr);
    return 2;
  }
  if (kind == https) set_up_tls();
  epoll = epoll_create1(EPOLL_CLOEXEC);
  static struct Lane lanes[lane_count];
  for (int i = 0; i < lane_count; ++i) {
    const int port = atoi(argv[2]) + (kind == grpc ? 0 : i);
    lanes[i].address = (struct sockaddr_in){.sin_family = AF_INET,
                                            .sin_port = htons((uint16_t)port),
                                            .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  }
  for (long count = 0; scanf("%ld", &count) == 1; fflush(stdout))
    printf("%ld\n", run(lanes, count));
  return 0;
}
