package claim_test

import (
	"strings"
	"testing"
)

func TestGatewayClasses(t *testing.T) {
	objects := of(strings.Replace(gateway(web), "listeners:", "gatewayClassName: lan, listeners:", 1), route("", "{name: main}"), ingress("other", ""))
	check(t, map[string]example{
		"listed":   {"select: {gatewayClasses: [wan, lan]}", objects, of(app)},
		"unlisted": {"select: {gatewayClasses: [wan]}", objects, nil},
	})
}
