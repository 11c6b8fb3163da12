//go:build integration

// Package traefik holds what Portico says of Traefik's own kinds against the real program.
package traefik

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	engine "github.com/portico-k8s/portico/internal/routing/engine/traefik"
	"github.com/portico-k8s/portico/internal/source/traefik/rule"
	"github.com/portico-k8s/portico/test/fixtures/cluster/assets"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const sets, rulesPerSet, requestsPerSet = 80, 10, 50

// set is the routers of one entry point. A rule that Portico rejects is nil.
type set struct {
	name, address string
	tcp           bool
	texts         []string
	rules         []*rule.Rule
}

type tree = map[string]any

func TestRules(t *testing.T) {
	t.Parallel()
	g := newGenerator(t)
	web, streams := tree{}, tree{}
	var all []*set
	for i := range sets {
		one := &set{name: fmt.Sprint("set", i), address: program.FreeAddress(t), tcp: i%4 == 0}
		for j := range rulesPerSet {
			syntax := rule.Syntax{TCP: one.tcp, V2: g.IntN(3) == 0}
			text := g.rule(syntax, 1+g.IntN(3))
			parsed, _ := rule.Parse(text, syntax)
			one.texts, one.rules = append(one.texts, text), append(one.rules, parsed)
			router := tree{"entryPoints": []string{one.name}, "rule": text, "ruleSyntax": map[bool]string{true: "v2", false: "v3"}[syntax.V2]}
			if one.tcp {
				router["service"], router["tls"], streams[one.router(j)] = strconv.Itoa(j), tree{"passthrough": true}, router
			} else {
				router["service"], router["middlewares"], web[one.router(j)] = "ping@internal", []string{strconv.Itoa(j)}, router
			}
		}
		all = append(all, one)
	}
	stored := runWithFile(t, all, web, streams)
	rejected, taken := 0, 0
	for _, one := range all {
		rejected += one.checkRouters(t, stored)
		taken += one.checkRequests(t, g)
	}
	t.Logf("%d of %d rules are rejected, and %d of %d requests are taken", rejected, sets*rulesPerSet, taken, sets*requestsPerSet)
	if rejected < sets*rulesPerSet/20 || rejected > sets*rulesPerSet/2 || taken < sets*requestsPerSet/4 {
		t.Error("the rules and requests are too much alike")
	}
}

func (s *set) router(i int) string { return fmt.Sprint(s.name, "-", i) }

type storedRouter struct {
	Status   string
	Priority int
	Error    []string
}

// runWithFile returns the routers as Traefik's API shows them. Each answers with its place in its set.
func runWithFile(t *testing.T, all []*set, web, streams tree) map[string]storedRouter {
	marks, services := tree{}, tree{}
	for i := range rulesPerSet {
		marks[strconv.Itoa(i)] = tree{"headers": tree{"customResponseHeaders": tree{"X-Router": strconv.Itoa(i)}}}
		services[strconv.Itoa(i)] = tree{"loadBalancer": tree{"servers": []tree{{"address": announce(t, i)}}}}
	}
	api, file := program.FreeAddress(t), filepath.Join(t.TempDir(), "routers.yaml")
	args := []string{"--api.insecure", "--ping", "--entrypoints.traefik.address=" + api, "--providers.file.filename=" + file}
	var names []string
	for _, one := range all {
		args, names = append(args, "--entrypoints."+one.name+".address="+one.address), append(names, one.name)
	}
	web["loaded"] = tree{"entryPoints": names, "rule": "Host(`loaded`)", "priority": 100000, "service": "ping@internal", "middlewares": []string{"loaded"}}
	marks["loaded"] = tree{"headers": tree{"customResponseHeaders": tree{"X-Loaded": "yes"}}}
	text, err := json.Marshal(tree{"http": tree{"routers": web, "middlewares": marks}, "tcp": tree{"routers": streams, "services": services}})
	harness.Must(t, errors.Join(err, os.WriteFile(file, text, 0o600)))
	run(t, nil, args...)
	for _, one := range all { // The entry points change one after the other.
		program.Eventually(t, func() error {
			reply, err := send(t.Context(), one.address, "127.0.0.1", http.MethodGet, "http://loaded/", nil)
			if err == nil && reply.Header.Get("X-Loaded") == "" {
				return errors.New(one.name + " has no routers")
			}
			return err
		})
	}
	var raw struct{ Routers, TCPRouters map[string]storedRouter }
	program.Eventually(t, func() error {
		body, err := harness.Fetch("http://" + api + "/api/rawdata")
		if err = errors.Join(err, json.Unmarshal([]byte(body), &raw)); err == nil && len(raw.TCPRouters) == 0 {
			return errors.New("the API shows no routers")
		}
		return err
	})
	for name, router := range raw.TCPRouters {
		raw.Routers[name] = router
	}
	return raw.Routers
}

func run(t *testing.T, env []string, args ...string) {
	programs, err := assets.Conda([]string{"traefik=3.7.1"}, "traefik")
	harness.Must(t, err)
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), filepath.Join(programs, "traefik"), append(args, "--global.checknewversion=false")...)
	cmd.Env = append([]string{}, env...)
	program.Start(t, cmd)
}

// announce runs a server that greets with its number, in the five bytes that a TLS client reports if they are no TLS.
func announce(t *testing.T, number int) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	harness.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				_, _ = fmt.Fprintf(conn, "%05d", number)
				_, _ = io.Copy(io.Discard, conn)
				_ = conn.Close()
			}()
		}
	}()
	return listener.Addr().String()
}

func (s *set) checkRouters(t *testing.T, stored map[string]storedRouter) (rejected int) {
	for i, parsed := range s.rules {
		switch router := stored[s.router(i)+"@file"]; {
		case router.Status == "" || (router.Status == "disabled") != (parsed == nil):
			t.Errorf("%q: Portico accepts it: %t; Traefik says %+v", s.texts[i], parsed != nil, router)
		case parsed == nil:
			rejected++
		case router.Priority != parsed.Priority():
			t.Errorf("%q has the priority %d, and in Traefik %d", s.texts[i], parsed.Priority(), router.Priority)
		}
	}
	return rejected
}

const nobody = -1

func (s *set) checkRequests(t *testing.T, g generator) (taken int) {
	ask := s.askHTTP
	if s.tcp {
		ask = s.askTCP
	}
	for range requestsPerSet {
		request, got := ask(t, g, g.pick("a.example", "a.example", "A.EXAMPLE", "b.example", "x.a.example", "y.x.a.example", "other.test"),
			g.pick("127.1.0.5", "127.1.9.9", "127.2.0.5", "127.3.0.1"))
		winners, best := []int{nobody}, math.MinInt
		for i, parsed := range s.rules {
			switch {
			case parsed == nil || parsed.Matches(request) != rule.Yes:
			case parsed.Priority() > best:
				winners, best = []int{i}, parsed.Priority()
			case parsed.Priority() == best:
				winners = append(winners, i)
			}
		}
		if !slices.Contains(winners, got) {
			t.Errorf("%+v reaches the rule %d, and Portico says %v, of\n%q", request, got, winners, s.texts)
			break
		}
		if got != nobody {
			taken++
		}
	}
	return taken
}

func (s *set) askHTTP(t *testing.T, g generator, host, client string) (rule.Request, int) {
	path := g.pick("/", "/a", "/a", "/a/", "/a/b", "/ab", "/A", "/a%2Fb", "/a%2fb", "/%61", "/%C3%A9", "/a//b", "/x/../a", "/a+b", "/a%2Bb", "/ab/")
	query := g.pick("", "", "?q", "?q=", "?q=1", "?q=2&q=1", "?q=12&r=1", "?r=12", "?q=1&r=1", "?q=%31")
	header := http.Header{}
	for range g.IntN(4) {
		header.Add(g.pick("X-A", "X-B"), g.pick("1", "2", "12"))
	}
	host += g.pick("", "", "", "", ".")
	reply, err := send(t.Context(), s.address, client, g.pick("GET", "GET", "POST", "PUT"), "http://"+host+g.pick("", "", ":8080")+path+query, header)
	harness.Must(t, err)
	got, err := strconv.Atoi(reply.Header.Get("X-Router"))
	if err != nil {
		got = nobody
	}
	return rule.Request{
		Host: strings.ToLower(host), Path: engine.RoutingPath(path), Method: reply.Request.Method, Header: header, Query: reply.Request.URL.Query(),
		Client: netip.MustParseAddr(client),
	}, got
}

func (s *set) askTCP(t *testing.T, g generator, host, client string) (rule.Request, int) {
	request := rule.Request{Host: strings.ToLower(host), Client: netip.MustParseAddr(client), ALPN: strings.Fields(g.pick("", "h2", "h2 http/1.1", "x"))}
	conn, err := dial(t.Context(), s.address, client)
	harness.Must(t, err)
	defer func() { _ = conn.Close() }()
	err = tls.Client(conn, &tls.Config{ServerName: host, NextProtos: request.ALPN, CurvePreferences: []tls.CurveID{tls.X25519}}).HandshakeContext(t.Context())
	greeting, greeted := errors.AsType[tls.RecordHeaderError](err)
	if !greeted {
		return request, nobody
	}
	got, err := strconv.Atoi(string(greeting.RecordHeader[:]))
	harness.Must(t, err)
	return request, got
}

func dial(ctx context.Context, address, client string) (net.Conn, error) {
	return (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(client)}}).DialContext(ctx, "tcp", address)
}

// reply is a response without its body.
type reply struct {
	Status  int
	Header  http.Header
	Request *http.Request
}

// send sends a request to an address, whatever the host of its URL.
func send(ctx context.Context, address, client, method, url string, header http.Header) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return reply{}, err
	}
	if header != nil {
		request.Header = header
	}
	transport := &http.Transport{
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, address, client) },
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true}, //nolint:gosec // Traefik makes up its certificate.
		DisableKeepAlives: true,
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return reply{}, err
	}
	return reply{response.StatusCode, response.Header, request}, response.Body.Close()
}
