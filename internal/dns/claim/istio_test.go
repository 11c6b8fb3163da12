package claim_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestAVirtualServiceWithTooManyPairsOfHostsIsLeftAsItIs(t *testing.T) {
	hosts := strings.Repeat("a.apps.example, ", 1001)
	result := read(t, "select: {kinds: [VirtualService]}",
		fmt.Sprintf(`{apiVersion: networking.istio.io/v1, kind: Gateway, metadata: {name: edge}, spec: {servers: [{hosts: [%s]}]}}`, hosts),
		fmt.Sprintf(`{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {name: all}, spec: {gateways: [edge], hosts: [%s]}}`, hosts))
	if len(result.Claims) > 0 || len(result.Problems) != 1 || !strings.Contains(result.Problems[0].Message, "are over 1000000") {
		t.Errorf("got %q", lines(result))
	}
}
