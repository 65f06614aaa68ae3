// Go's standard library and grpc-go, set up as the kubelet sets them up.
// usage: bench_go tcp|http|https|grpc|exec PORT, or --version      (see floor.c for the rest)
//
// `bench_go serve PORT` is a health server instead. It reads lines such as "shop false", sets that
// service's status, and answers each with an empty line.
package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"google.golang.org/grpc"
	healthserver "google.golang.org/grpc/health"
	health "google.golang.org/grpc/health/grpc_health_v1"
)

const (
	laneCount = 32
	timeout   = 5 * time.Second
	bodyLimit = 10 << 10
)

var dialer = &net.Dialer{
	Timeout: timeout,
	Control: func(_, _ string, conn syscall.RawConn) error {
		return conn.Control(func(fd uintptr) {
			linger := syscall.Linger{Onoff: 1, Linger: 1}
			_ = syscall.SetsockoptLinger(int(fd), syscall.SOL_SOCKET, syscall.SO_LINGER, &linger)
		})
	},
}

var transport = &http.Transport{
	DialContext:        dialer.DialContext,
	DisableKeepAlives:  true,
	DisableCompression: true,
	ForceAttemptHTTP2:  true,
	TLSClientConfig: &tls.Config{
		InsecureSkipVerify: true,
		CurvePreferences:   []tls.CurveID{tls.X25519},
	},
}

func probeTCP(address string) bool {
	conn, err := dialer.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}

func probeURL(url string) bool {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	request.Header.Set("User-Agent", "kube-probe/1.34")
	request.Header.Set("Accept", "*/*")
	reply, err := (&http.Client{Timeout: timeout, Transport: transport}).Do(request)
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	_, err = io.ReadAll(io.LimitReader(reply.Body, bodyLimit))
	return err == nil && reply.StatusCode == http.StatusOK
}

func probeGRPC(address string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	dial := func(ctx context.Context, to string) (net.Conn, error) {
		return dialer.DialContext(ctx, "tcp", to)
	}
	conn, err := grpc.DialContext(ctx, address, grpc.WithUserAgent("kube-probe/1.34"),
		grpc.WithBlock(), grpc.WithInsecure(), grpc.WithContextDialer(dial))
	if err != nil {
		return false
	}
	defer conn.Close()
	reply, err := health.NewHealthClient(conn).Check(ctx, &health.HealthCheckRequest{})
	return err == nil && reply.Status == health.HealthCheckResponse_SERVING
}

// The kubelet asks the container runtime, which costs far more than this.
func probeExec(string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	_, err := exec.CommandContext(ctx, "/bin/true").CombinedOutput()
	return err == nil
}

var probes = map[string]func(address string) bool{
	"tcp":   probeTCP,
	"http":  func(address string) bool { return probeURL("http://" + address + "/healthz") },
	"https": func(address string) bool { return probeURL("https://" + address + "/healthz") },
	"grpc":  probeGRPC,
	"exec":  probeExec,
}

func run(kind string, firstPort int, count int64) int64 {
	var passes int64
	var lanes sync.WaitGroup
	for lane := 0; lane < laneCount; lane++ {
		port := firstPort
		if kind != "grpc" {
			port += lane
		}
		lanes.Add(1)
		go func(probe func(string) bool, address string) {
			defer lanes.Done()
			for atomic.AddInt64(&count, -1) >= 0 {
				if probe(address) {
					atomic.AddInt64(&passes, 1)
				}
			}
		}(probes[kind], "127.0.0.1:"+strconv.Itoa(port))
	}
	lanes.Wait()
	return passes
}

func serve(port string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:"+port)
	if err != nil {
		return err
	}
	server, statuses := grpc.NewServer(), healthserver.NewServer()
	health.RegisterHealthServer(server, statuses)
	go server.Serve(listener)
	for {
		var service string
		var serving bool
		if _, err := fmt.Scan(&service, &serving); err != nil {
			return err
		}
		status := health.HealthCheckResponse_NOT_SERVING
		if serving {
			status = health.HealthCheckResponse_SERVING
		}
		statuses.SetServingStatus(service, status)
		fmt.Println()
	}
}

func main() {
	if len(os.Args) == 3 && os.Args[1] == "serve" {
		fmt.Fprintln(os.Stderr, serve(os.Args[2]))
		os.Exit(1)
	}
	if len(os.Args) == 2 && os.Args[1] == "--version" {
		fmt.Println("Go", strings.TrimPrefix(runtime.Version(), "go"), "with grpc-go", grpc.Version)
		return
	}
	if len(os.Args) != 3 || probes[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: bench_go tcp|http|https|grpc|exec PORT")
		os.Exit(2)
	}
	port, _ := strconv.Atoi(os.Args[2])
	for {
		var count int64
		if _, err := fmt.Scan(&count); err != nil {
			return
		}
		fmt.Println(run(os.Args[1], port, count))
	}
}
