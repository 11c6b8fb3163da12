package nginx_test

import (
	"fmt"
	"math/big"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// An allow-list either closes the Ingress, or has the networks that package net reads, as ingress-nginx does.
func FuzzAllowList(f *testing.F) {
	f.Add("192.0.2.1/24, 2001:db8::1,10.0.0.1")
	f.Add("fe80::1%a,010.0.0.0/8")
	f.Fuzz(func(t *testing.T, list string) {
		ingress := &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{nginx.Prefix + "allowlist-source-range": list}}}
		parsed := nginx.Parse(nginx.Config{}, traffic.Objects{Ingresses: []*networkingv1.Ingress{ingress}})[0]
		if parsed.Broken != "" || strings.TrimSpace(list) == "" {
			return
		}
		items := strings.Fields(strings.ReplaceAll(list, ",", " "))
		if len(items) == 0 || !slices.EqualFunc(items, parsed.Allow, func(item string, got netip.Prefix) bool {
			if _, network, err := net.ParseCIDR(item); err == nil {
				ones, _ := network.Mask.Size()
				return network.IP.Equal(got.Addr().AsSlice()) && ones == got.Bits()
			}
			return net.ParseIP(item).Equal(got.Addr().AsSlice()) && got.IsSingleIP()
		}) {
			t.Errorf("%q lets in %v", list, parsed.Allow)
		}
	})
}

// nginx refuses a size that does not fit into 63 bits.
func FuzzSize(f *testing.F) {
	f.Add(uint64(8), uint8(2))
	f.Add(uint64(17179869184), uint8(3))
	f.Fuzz(func(t *testing.T, number uint64, unit uint8) {
		text := fmt.Sprint(number) + []string{"", "k", "M", "g"}[unit%4]
		want := new(big.Int).Lsh(new(big.Int).SetUint64(number), 10*uint(unit%4))
		if got, valid := nginx.ParseSize(text); (valid && big.NewInt(got).Cmp(want) != 0) || (!valid && number < 1<<32) {
			t.Errorf("%s is %d bytes, valid: %t", text, got, valid)
		}
	})
}

// No more is cut out of a snippet than one server of three directives.
func FuzzRedirectServer(f *testing.F) {
	f.Add("deny all;\nserver {\n  listen 2443 proxy_protocol;\n  listen [::]:2443;\n  return 308 https://$host$request_uri;\n}\nallow ::1;")
	f.Fuzz(func(t *testing.T, snippet string) {
		port, rest := nginx.CutRedirectServer(snippet)
		cut := func(word string) int { return strings.Count(snippet, word) - strings.Count(rest, word) }
		if cut(";") > 3 || cut("{") != cut("}") || cut("{") > 1 || cut("#") != 0 || (port != 0 && cut("{") == 0) {
			t.Errorf("got the port %d and the rest %q", port, rest)
		}
	})
}
