package remote

import (
	"context"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
)

// IsLoopback reports whether a URL, a host or a host:port leads to whichever machine dials it. It resolves a name that has a dot.
func IsLoopback(ctx context.Context, address string) bool {
	host := address
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		host = parsed.Hostname()
	} else if split, _, err := net.SplitHostPort(address); err == nil {
		host = split
	}
	host = strings.TrimSuffix(dnsname.Fold(strings.Trim(host, "[]")), ".")
	if ip, err := netip.ParseAddr(host); err == nil {
		return isOwn(ip)
	}
	if !strings.Contains(host, ".") {
		return (host == "" && address != "") || strings.Contains(host, "localhost") || strings.HasSuffix(host, "-loopback")
	}
	if dnsname.Within(host, "localhost") || host == "localhost.localdomain" {
		return true
	}
	resolved, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host) // What does not resolve cannot be dialled.
	return slices.ContainsFunc(resolved, isOwn)
}

func isOwn(ip netip.Addr) bool { return ip.Unmap().IsLoopback() || ip.Unmap().IsUnspecified() }
