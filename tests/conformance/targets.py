"""Scripted loopback servers for the conformance cases.

Each case brings its own servers, each on a fresh ephemeral port, so cases can run side by side:

    with Targets(case["servers"]) as t:
        container = t.fill(case["container"])    # "{{a}}" becomes the port of server "a"
        ...
        t.requests()                             # what the servers were asked, in order

A server is described by:
    type        "http" (default), "grpc", "closed" (refuses) or "backlog" (never answers the SYN)
    bind        a loopback address, default 127.0.0.1
    tls         {cert: self-signed|rsa|expired|not-yet-valid|wrong-name, alpn: [...],
                 version: "1.1"|"1.2"|"1.3", client_cert: true, plain_reply: TEXT}
  http:
    on_accept   steps run at once, instead of reading a request
    reply       the reply to any request; "routes" maps a path to a reply and is tried first
    cycle       replies given in rotation, one per request
    h2_status   the status to answer with when ALPN picks h2
  grpc (grpc.health.v1.Health/Check):
    services    name -> {status: N} | {code: "UNAVAILABLE"} | {hex: RAW_MESSAGE}, each with an
                optional delay; other names get NOT_FOUND. Without "services": UNIMPLEMENTED.

A reply is {status, headers: [[name, value]], body} or a list of steps, after which the connection
is closed. A step is text to send (one byte per character), {send, times}, {send, every} (forever),
{hex}, {sleep}, {do: "hold"} (wait for the client to leave) or {do: "reset"}.
"""
import atexit
import http.client
import ipaddress
import itertools
import os
import re
import shutil
import socket
import ssl
import struct
import subprocess
import tempfile
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
import grpc  # noqa: E402  (Debian: python3-grpcio)

IDLE_SECONDS = 20
_CA_CONFIG = """[ca]
default_ca = d
[d]
database = index
new_certs_dir = .
rand_serial = yes
default_md = sha256
policy = p
copy_extensions = copy
[p]
commonName = supplied
"""
_certs, _certs_lock = {}, threading.Lock()


def certificate(kind):
    """Paths of a (certificate, key) pair, made on first use."""
    with _certs_lock:
        if kind not in _certs:
            folder = tempfile.mkdtemp(prefix="conformance-cert-")
            atexit.register(shutil.rmtree, folder, True)
            for name, text in (("ca.cnf", _CA_CONFIG), ("index", "")):
                with open(os.path.join(folder, name), "w") as f:
                    f.write(text)
            start, end = {"expired": (2001, 2002),
                          "not-yet-valid": (2090, 2091)}.get(kind, (2001, 2091))
            names = ("DNS:elsewhere.invalid" if kind == "wrong-name"
                     else "DNS:localhost,IP:127.0.0.1")
            key = "rsa:2048" if kind == "rsa" else "ec -pkeyopt ec_paramgen_curve:prime256v1"
            for args in (
                f"req -new -nodes -newkey {key} -keyout key.pem -out csr -subj /CN={kind}"
                f" -addext subjectAltName={names}",
                "ca -batch -notext -config ca.cnf -selfsign -keyfile key.pem -in csr -out cert.pem"
                f" -startdate {start}0101000000Z -enddate {end}0101000000Z",
            ):
                subprocess.run(["openssl", *args.split()], cwd=folder, check=True,
                               capture_output=True)
            _certs[kind] = os.path.join(folder, "cert.pem"), os.path.join(folder, "key.pem")
        return _certs[kind]


def _tls_context(spec):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    if "version" in spec:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            context.set_ciphers("DEFAULT:@SECLEVEL=0")
            version = ssl.TLSVersion["TLSv" + spec["version"].replace(".", "_")]
            context.minimum_version = context.maximum_version = version
    cert, key = certificate(spec.get("cert", "self-signed"))
    context.load_cert_chain(cert, key)
    if "alpn" in spec:
        context.set_alpn_protocols(spec["alpn"])
    if spec.get("client_cert"):
        context.load_verify_locations(cert)
        context.verify_mode = ssl.CERT_REQUIRED
    context.sni_callback = lambda conn, name, _: setattr(conn, "sni", name)
    return context


def _steps(reply):
    if isinstance(reply, list):
        return reply
    status, body = reply.get("status", 200), reply.get("body", "")
    lines = [f"HTTP/1.1 {status} {http.client.responses.get(status, 'Other')}"]
    lines += [f"{name}: {value}" for name, value in reply.get("headers", [])]
    lines += [f"Content-Length: {len(body)}", "Connection: close", "", body]
    return ["\r\n".join(lines)]


def _drain(conn):
    while conn.recv(65536):
        pass


def _finish(conn):
    """Close without a reset, which unread input would otherwise cause."""
    if isinstance(conn, ssl.SSLSocket):
        conn.unwrap()
    conn.shutdown(socket.SHUT_WR)
    _drain(conn)


class _SocketServer:
    def __init__(self, name, spec, owner):
        self.name, self.spec, self.owner = name, spec, owner
        self.turn, self.fillers = itertools.count(), []
        self.sock = socket.socket(socket.AF_INET6 if ":" in spec["bind"] else socket.AF_INET)
        self.sock.bind((spec["bind"], 0))  # bound but not listening: the port is ours, and refuses
        self.port = self.sock.getsockname()[1]

    def start(self):
        self.spec = self.owner.fill(self.spec)
        kind = self.spec.get("type", "http")
        if kind == "backlog":
            self.sock.listen(0)
            self.fillers.append(socket.create_connection((self.spec["bind"], self.port)))
        elif kind == "http":
            self.tls = _tls_context(self.spec["tls"]) if "tls" in self.spec else None
            self.sock.listen(32)
            threading.Thread(target=self._accept, daemon=True).start()

    def stop(self):
        try:
            self.sock.shutdown(socket.SHUT_RDWR)  # wakes accept()
        except OSError:
            pass
        for sock in [self.sock, *self.fillers]:
            sock.close()

    def _accept(self):
        while True:
            try:
                conn, _ = self.sock.accept()
            except ConnectionError:
                continue
            except OSError:
                return
            threading.Thread(target=self._serve, args=(conn,), daemon=True).start()

    def _serve(self, conn):
        try:
            conn.settimeout(IDLE_SECONDS)
            conn.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if "on_accept" in self.spec:
                return self._play(conn, self.spec["on_accept"])
            first = conn.recv(1, socket.MSG_PEEK)
            client_speaks_tls = first == b"\x16"
            if not first:
                return
            if client_speaks_tls and not self.tls:
                return self._play(conn, _steps({"status": 400}))
            if self.tls and not client_speaks_tls:
                return self._play(conn, [self.spec["tls"].get("plain_reply", "")])
            if self.tls:
                conn = self.tls.wrap_socket(conn, server_side=True)
                if conn.selected_alpn_protocol() == "h2":
                    return self._serve_h2(conn)
            self._serve_http1(conn)
        except (OSError, struct.error):
            pass  # the client left, which many cases intend
        finally:
            conn.close()

    def _record(self, conn, **facts):
        self.owner.record(server=self.name, tls=bool(self.tls),
                          sni=getattr(conn, "sni", None), **facts)

    def _serve_http1(self, conn):
        head = b""
        while b"\r\n\r\n" not in head:
            data = conn.recv(65536)
            if not data:
                return
            head += data
        first, *lines = head.split(b"\r\n\r\n")[0].decode("utf-8", "backslashreplace").split("\r\n")
        method, _, rest = first.partition(" ")
        target, _, protocol = rest.rpartition(" ")
        headers = [[name, value.strip(" \t")]
                   for name, _, value in (line.partition(":") for line in lines)]
        self._record(conn, method=method, target=target, protocol=protocol, headers=headers)
        reply = self.spec.get("routes", {}).get(target.partition("?")[0],
                                                self.spec.get("reply", {}))
        if "cycle" in self.spec:
            reply = self.spec["cycle"][next(self.turn) % len(self.spec["cycle"])]
        self._play(conn, _steps(reply))

    def _serve_h2(self, conn):
        """Answers each stream with a bare status. Request headers are not decoded."""
        def send(kind, flags, stream, payload=b""):
            conn.sendall(len(payload).to_bytes(3, "big")
                         + struct.pack(">BBI", kind, flags, stream) + payload)

        with conn.makefile("rb") as source:
            if not source.read(24).startswith(b"PRI * HTTP/2.0"):
                return
            send(4, 0, 0)  # SETTINGS
            while True:
                size, kind, flags, stream = struct.unpack(">3sBBI", source.read(9))
                source.read(int.from_bytes(size, "big"))
                if kind == 4 and not flags & 1:
                    send(4, 1, 0)  # SETTINGS ack
                elif kind == 1:  # HEADERS
                    self._record(conn, protocol="HTTP/2", headers=[])
                    send(1, 5, stream, b"\x08\x03%03d" % self.spec.get("h2_status", 200))

    def _play(self, conn, steps):
        for step in steps:
            step = {"send": step} if isinstance(step, str) else step
            if "send" in step:
                data = step["send"].encode("latin-1") * step.get("times", 1)
                conn.sendall(data)
                while "every" in step and not self.owner.stopped.wait(step["every"]):
                    conn.sendall(data)
            elif "hex" in step:
                conn.sendall(bytes.fromhex(step["hex"]))
            elif "sleep" in step:
                self.owner.stopped.wait(step["sleep"])
            elif step["do"] == "hold":
                return _drain(conn)
            elif step["do"] == "reset":
                return conn.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        _finish(conn)


class _GrpcServer:
    def __init__(self, name, spec, owner):
        self.name, self.spec, self.owner = name, spec, owner
        methods = ({"Check": grpc.unary_unary_rpc_method_handler(self._check)}
                   if "services" in spec else {})
        handler = grpc.method_handlers_generic_handler("grpc.health.v1.Health", methods)
        self.server = grpc.server(ThreadPoolExecutor(4), [handler],
                                  options=[("grpc.so_reuseport", 0)])
        address = ("[%s]:0" if ":" in spec["bind"] else "%s:0") % spec["bind"]
        if "tls" in spec:
            with open(certificate("self-signed")[0], "rb") as cert, \
                    open(certificate("self-signed")[1], "rb") as key:
                credentials = grpc.ssl_server_credentials([(key.read(), cert.read())])
            self.port = self.server.add_secure_port(address, credentials)
        else:
            self.port = self.server.add_insecure_port(address)

    def start(self):
        self.server.start()

    def stop(self):
        self.server.stop(None)

    def _check(self, message, context):
        # The request has one field: a tag byte, a varint length, then the service name.
        service = re.sub(rb"\A\x0a[\x80-\xff]*[\x00-\x7f]", b"", message).decode(
            "utf-8", "backslashreplace")
        self.owner.record(server=self.name, protocol="grpc", service=service,
                          headers=[[k, str(v)] for k, v in context.invocation_metadata()])
        answer = self.spec["services"].get(service, {"code": "NOT_FOUND"})
        self.owner.stopped.wait(answer.get("delay", 0))
        if "code" in answer:
            context.abort(grpc.StatusCode[answer["code"]], "scripted error")
        if "hex" in answer:
            return bytes.fromhex(answer["hex"])
        return bytes([8, answer["status"]]) if answer["status"] else b""


class Targets:
    """The servers of one case."""

    def __init__(self, specs):
        self.stopped, self._requests, self._servers = threading.Event(), [], {}
        for name, spec in specs.items():
            spec = {"bind": "127.0.0.1", **spec}
            if not ipaddress.ip_address(spec["bind"]).is_loopback:
                raise ValueError(f"server {name!r} must bind a loopback address")
            self._servers[name] = (_GrpcServer if spec.get("type") == "grpc" else _SocketServer)(
                name, spec, self)
        self.ports = {name: server.port for name, server in self._servers.items()}
        for server in self._servers.values():
            server.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stopped.set()
        for server in self._servers.values():
            server.stop()

    def record(self, **facts):
        self._requests.append(dict(facts, time=time.time()))

    def requests(self):
        return list(self._requests)

    def fill(self, value):
        """Put ports in. A string that is just "{{a}}" becomes a number; "{{a|text}}" does not."""
        if isinstance(value, dict):
            return {k: self.fill(v) for k, v in value.items()}
        if isinstance(value, list):
            return [self.fill(v) for v in value]
        if not isinstance(value, str):
            return value
        filled = re.sub(r"\{\{(\w+)(?:\|text)?\}\}", lambda m: str(self.ports[m[1]]), value)
        return int(filled) if re.fullmatch(r"\{\{\w+\}\}", value) else filled
