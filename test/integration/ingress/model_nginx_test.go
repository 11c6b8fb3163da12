//go:build integration

package ingress

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/test/fixtures/enginetest"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// TestNginxsModel gives real nginx the directives that ingress-nginx's template has for the model's servers. So it holds the model to
// nginx's choice of a server and a location, its decoding of paths and the order of its phases, but not to what ingress-nginx does in Go or Lua.
func TestNginxsModel(t *testing.T) {
	t.Parallel()
	executable := program.Find(t, "nginx", "nginx")
	config := nginx.Config{"hsts": "false", "proxy-body-size": "2k", "enable-real-ip": "true", "proxy-real-ip-cidr": frontProxy, "block-cidrs": "127.2.0.0/16"}
	g, results, backend := newGenerator(t, runAuth(t)), &tally{TB: t}, serve(t, echo("")).URL
	g.services = enginetest.Services
	for range 30 {
		objects := enginetest.Objects(g.ingresses()...)
		c := &nginxConf{Rand: g.Rand, config: config, backend: backend, address: program.FreeAddress(t), folder: t.TempDir()}
		for _, namespace := range namespaces {
			harness.Must(t, os.WriteFile(filepath.Join(c.folder, namespace), objects.Secrets[namespace+"/users"]["auth"], 0o600))
		}
		c.write(nginx.BuildServers(nginx.Parse(config, objects), false))
		harness.Must(t, os.WriteFile(filepath.Join(c.folder, "nginx.conf"), []byte(c.String()), 0o600))
		process := program.Start(t, exec.CommandContext(t.Context(), executable, "-p", c.folder, "-c", "nginx.conf", "-e", "stderr"))
		program.Eventually(t, func() error {
			connection, err := net.Dial("tcp", c.address)
			if err == nil {
				err = connection.Close()
			}
			return err
		})
		requests := g.requests(objects.Ingresses, 100)
		for i := range requests {
			requests[i].HTTPS = false
		}
		controller := &v1alpha1.IngressController{}
		results.check(nginx.Engine{}.Model(controller, nginx.Installed(controller, nil, config), objects), objects.Ingresses, requests, c.address, "")
		process.Kill()
	}
	results.wantVariety(3000, "served", "redirected", "refused 401", "refused 403", "refused 404", "refused 413", "refused 503")
}

type nginxConf struct {
	strings.Builder
	*rand.Rand

	config                   nginx.Config
	backend, address, folder string
}

func (c *nginxConf) line(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

func (c *nginxConf) write(servers nginx.Servers) {
	c.line("daemon off; master_process off; pid nginx.pid; error_log stderr crit; events {} http { access_log off; port_in_redirect off;")
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		c.line("%s_temp_path %s;", kind, kind)
	}
	c.line("real_ip_header X-Forwarded-For; real_ip_recursive on; set_real_ip_from %s; deny %s;", frontProxy, c.config["block-cidrs"])
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := servers[name]
		switch {
		case name == "":
			c.line("server { listen %s default_server; server_name _; location /healthz { return 200; }", c.address)
		case dnsname.IsWildcard(name):
			c.line(`server { listen %s; server_name "~^(?<subdomain>[\w-]+)%s$";`, c.address, regexp.QuoteMeta(name[1:]))
		default:
			c.line("server { listen %s; server_name %s;", c.address, name)
		}
		if name != "" && server.Host == "" { // An alias of the default server.
			c.line("location /healthz { return 200; }")
		}
		if server.AppRootOf != nil {
			c.line("if ($uri = /) { return 302 $scheme://$http_host%s; }", server.AppRootOf.Get("app-root"))
		}
		locations := slices.DeleteFunc(slices.Clone(server.Locations), func(location *nginx.Location) bool { return location.AddsSlash || location.Health })
		if !server.Regex { // nginx must come to the model's order by itself.
			c.Shuffle(len(locations), func(i, j int) { locations[i], locations[j] = locations[j], locations[i] })
		}
		for i, location := range locations {
			c.writeLocation(server, location, i)
		}
		c.line("}")
	}
	c.line("}")
}

func (c *nginxConf) writeLocation(server *nginx.Server, location *nginx.Location, index int) {
	ingress := location.Ingress
	if ingress != nil && ingress.AuthURL != "" {
		c.line(`location = /_auth%d { internal; client_max_body_size 0; proxy_pass_request_body off; proxy_set_header Content-Length "";`, index)
		c.line("proxy_set_header X-Original-URL $scheme://$http_host$request_uri; proxy_pass %s; }", ingress.AuthURL)
	}
	switch {
	case server.Regex:
		c.line("location ~* %q {", "^"+location.Path)
	case location.Exact:
		c.line("location = %q {", location.Path)
	default:
		c.line("location %q {", location.Path)
	}
	defer c.line("}")
	limit := c.config.Get(nginx.KeyBodySize)
	if ingress != nil {
		limit = fmt.Sprint(ingress.MaxBodyBytes)
	}
	if c.line("client_max_body_size %s;", limit); ingress != nil && ingress.Broken != "" {
		c.line("return 503;")
		return
	} else if ingress != nil {
		c.writeGuards(location, index)
	}
	if location.Backend == (traffic.Backend{}) {
		c.line("try_files /none =404;") // After the access phase, as a default backend would.
		return
	}
	c.line("proxy_set_header X-Backend %s; proxy_pass %s;", location.Backend, c.backend)
}

func (c *nginxConf) writeGuards(location *nginx.Location, index int) {
	ingress := location.Ingress
	list := func(directive string, ranges []netip.Prefix) {
		for _, network := range ranges {
			c.line("%s %s;", directive, network)
		}
	}
	if ingress.DeniedBy != "block-cidrs" { // That one is inherited.
		list("deny", ingress.Deny)
	}
	if list("allow", ingress.Allow); ingress.Allow != nil {
		c.line("deny all;")
	}
	if ingress.AuthURL != "" && !location.SkipsAuth(c.config) {
		c.line("auth_request /_auth%d;", index)
	}
	if ingress.Users != nil && !location.SkipsAuth(c.config) {
		c.line("auth_basic realm; auth_basic_user_file %s;", ingress.Namespace)
	}
	if ingress.AnyGuard {
		c.line("satisfy any;")
	}
	if location.Redirect() != "" {
		c.line("return 301 %s;", location.Redirect())
	}
	if location.Rewrite() != "" {
		c.line("rewrite %q %s break;", "(?i)"+location.Path, location.Rewrite())
	}
}
