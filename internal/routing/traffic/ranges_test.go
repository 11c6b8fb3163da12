package traffic_test

import (
	"math/rand/v2"
	"net/netip"
	"testing"

	"github.com/portico-k8s/portico/internal/routing/traffic"
)

func TestSubtractKeepsExactlyTheAddressesOutsideTheHoles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	address := func(last int) netip.Addr { return netip.AddrFrom4([4]byte{192, 0, 2, byte(last)}) }
	some := func() (ranges []netip.Prefix) {
		for range random.IntN(4) {
			ranges = append(ranges, netip.PrefixFrom(address(random.IntN(256)), 23+random.IntN(10)).Masked())
		}
		return ranges
	}
	for range 300 {
		ranges, holes := append(some(), traffic.Everyone[random.IntN(2)]), some()
		left := traffic.Subtract(ranges, holes)
		for last := range 256 {
			if one := address(last); traffic.Within(one, left) != (traffic.Within(one, ranges) && !traffic.Within(one, holes)) {
				t.Fatalf("%v less %v is %v, which is wrong for %s", ranges, holes, left, one)
			}
		}
	}
}

func TestAnExampleShowsNoTokenOfAURL(t *testing.T) {
	request := traffic.Request{Host: "a.example", Path: "/", Client: netip.MustParseAddr("192.0.2.9")}
	request.Session = "https://user:secret@auth.example/secret?token=secret"
	if got, want := request.String(), "http://a.example/ from 192.0.2.9 with a session at auth.example"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
