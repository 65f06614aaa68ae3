"""nginx, etcd and blackbox_exporter, on loopback, for the length of a block."""

import contextlib
import http.client
import socket
import tempfile
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from processes import (CLIENT_CPUS, SERVER_CPUS, Command, Failure, Process, complete, running,
                       scratch_folder)

NGINX, ETCD, BLACKBOX = "nginx", "etcd", "prometheus-blackbox-exporter"

LANES = 32
HTTP_PORTS = 256  # As port_count in modes.hpp.
POD_ADDRESS = "127.244.12.34"  # On loopback, but as long as a pod's.

NGINX_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
worker_rlimit_nofile 8192;
events { worker_connections 8192; multi_accept on; }
http {
  access_log off; keepalive_requests 1000000;
  client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
  uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  ssl_certificate cert.pem; ssl_certificate_key key.pem;
  ssl_protocols TLSv1.3; ssl_ecdh_curve X25519;
  ssl_conf_command Ciphersuites TLS_AES_128_GCM_SHA256;
  server {
    LISTEN
    location = /healthz { return 200 ok; }
    location = /actuator/health/readiness { return 200 ok; }
    location = /resumed { return 200 $ssl_session_reused; }
    location = /status { stub_status; }
  }
}
"""

BLACKBOX_CONFIGURATION = """
modules:
  tcp: {prober: tcp, tcp: {preferred_ip_protocol: ip4}}
  http: {prober: http, http: {preferred_ip_protocol: ip4}}
  https: {prober: http, http: {preferred_ip_protocol: ip4, tls_config: {insecure_skip_verify: yes}}}
  grpc: {prober: grpc, grpc: {preferred_ip_protocol: ip4}}
"""


@dataclass(frozen=True)
class Traffic:
    """What a server has counted so far."""
    requests: int
    connections: int


@dataclass(frozen=True)
class Servers:
    folder: Path
    http: int  # The first of HTTP_PORTS.
    https: int  # The first of LANES.
    grpc: int
    etcd_http: int
    peer: int  # For blackbox_exporter or HAProxy to listen on.

    def port(self, kind: str) -> int:
        ports = {"https": self.https, "resumed": self.https, "grpc": self.grpc}
        return ports.get(kind.removeprefix("kept-"), self.http)

    def traffic(self, kind: str) -> Traffic:
        if kind == "grpc":
            return Traffic(grpc_checks(self.etcd_http), connections_accepted())
        accepted, _, requests = get(self.http, "/status").splitlines()[2].split()
        return Traffic(int(requests), int(accepted))


def grpc_checks(etcd_http: int) -> int:
    return sum(int(float(line.split()[-1])) for line in get(etcd_http, "/metrics").splitlines()
               if line.startswith('grpc_server_handled_total{grpc_code="OK",grpc_method="Check"'))


def connections_accepted() -> int:
    """By the whole machine, since etcd does not count its own."""
    names, values = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()
                     if line.startswith("Tcp:"))
    return int(values[names.index("PassiveOpens")])


def get(port: int, path: str) -> str:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=10)) as server:
        server.request("GET", path)
        reply = server.getresponse()
        if reply.status != 200:
            raise ConnectionError(f"status {reply.status} from port {port}")
        return reply.read().decode()


def is_free(port: int) -> bool:
    with socket.socket() as trial:
        trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            trial.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


def free_ports(count: int) -> int:
    """The first of a block below the ports that the kernel gives to clients."""
    for first in range(21000, 32000, count):
        if all(is_free(port) for port in range(first, first + count)):
            return first
    raise Failure(f"no {count} free ports in a row")


@contextlib.contextmanager
def serving(command: Command, cpus: set[int], port: int, path: str) -> Iterator[Process]:
    with tempfile.TemporaryFile("w+") as log, running(command, cpus, log, log) as process:
        for _ in range(300):
            time.sleep(0.1)
            if process.poll() is not None:
                break
            with contextlib.suppress(OSError):
                get(port, path)
                break
        else:
            process.kill()
            process.wait()
        if process.poll() is not None:
            log.seek(0)
            raise Failure(f"{command[0]} did not start:\n{log.read()}")
        yield process


def nginx_command(servers: Servers) -> Command:
    complete(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
              "-nodes", "-subj", "/CN=localhost", "-days", "2", "-keyout", "key.pem",
              "-out", "cert.pem"], folder=servers.folder)
    listen = [f"listen 127.0.0.1:{servers.http + i} backlog=4096;" for i in range(HTTP_PORTS)]
    listen += [f"listen 127.0.0.1:{servers.https + i} ssl;" for i in range(LANES)]
    listen.append(f"listen {POD_ADDRESS}:{servers.http} backlog=4096;")
    configuration = servers.folder / "nginx.conf"
    configuration.write_text(NGINX_CONFIGURATION.replace("LISTEN", "\n".join(listen)))
    return [NGINX, "-e", "stderr", "-p", servers.folder, "-c", configuration]


def etcd_command(servers: Servers, peer_port: int) -> Command:
    client, peer = f"http://127.0.0.1:{servers.grpc}", f"http://127.0.0.1:{peer_port}"
    return [ETCD, f"--data-dir={servers.folder}/etcd", "--unsafe-no-fsync",
            "--log-level=error", f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}", f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}", f"--initial-cluster=default={peer}",
            f"--listen-client-http-urls=http://127.0.0.1:{servers.etcd_http}"]


@contextlib.contextmanager
def start_servers(wanted: Collection[str]) -> Iterator[Servers]:
    first = free_ports(HTTP_PORTS + LANES + 4)
    grpc, etcd_peer, etcd_http, peer = (first + HTTP_PORTS + LANES + i for i in range(4))
    with scratch_folder() as folder, contextlib.ExitStack() as stack:
        servers = Servers(folder, first, first + HTTP_PORTS, grpc, etcd_http, peer)
        if NGINX in wanted:
            nginx = nginx_command(servers)
            stack.enter_context(serving(nginx, SERVER_CPUS, servers.http, "/healthz"))
        if ETCD in wanted:
            etcd = etcd_command(servers, etcd_peer)
            stack.enter_context(serving(etcd, SERVER_CPUS, etcd_http, "/health"))
        yield servers


def start_blackbox(servers: Servers) -> contextlib.AbstractContextManager[Process]:
    configuration = servers.folder / "blackbox.yml"
    configuration.write_text(BLACKBOX_CONFIGURATION)
    command: Command = [BLACKBOX, f"--config.file={configuration}",
                        f"--web.listen-address=127.0.0.1:{servers.peer}"]
    return serving(command, CLIENT_CPUS, servers.peer, "/-/healthy")
