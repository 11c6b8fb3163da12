package platform_test

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/routing/platform"
)

func TestDocsHaveTheTable(t *testing.T) {
	var table strings.Builder
	for _, row := range platform.All {
		fmt.Fprintf(&table, "| `%s` | %s | %s | %s | %s |\n", row.Name, scopeOf(row), addressesOf(row), healthOf(row.Health), proxyOf(row.Proxy))
	}
	page, err := os.ReadFile("../../../docs/reference/load-balancers.md")
	if err != nil || !strings.Contains(string(page), "|---|\n"+table.String()+"\n") {
		t.Errorf("docs/reference/load-balancers.md must have these rows (%v):\n%s", err, &table)
	}
}

func short(key string) string {
	return "`" + strings.NewReplacer("service.beta.kubernetes.io/", "", "service.kubernetes.io/", "").Replace(key) + "`"
}

func how(inPlace bool) string { return map[bool]string{true: "in place", false: "recreates"}[inPlace] }

func scopeOf(row platform.Platform) string {
	if len(row.Scopes) == 0 {
		return "none"
	}
	return short(row.Scopes[0].Key) + ", " + how(row.ScopeInPlace)
}

func addressesOf(row platform.Platform) string {
	external, internal := addressOf(row.Address), addressOf(row.InternalAddress)
	if len(row.Scopes) == 0 || external == internal {
		return external
	}
	return "External: " + external + ". Internal: " + internal
}

func addressOf(rule *platform.Address) string {
	if rule == nil {
		return "none"
	}
	text := short(cmp.Or(rule.Key, "spec.loadBalancerIP"))
	if rule.KeyIPv6 != "" {
		text += " and " + short(rule.KeyIPv6)
	}
	if rule.IDPrefix != "" {
		text += " (`" + rule.IDPrefix + "…`)"
	}
	return text + ", " + how(rule.InPlace)
}

func healthOf(health platform.Health) string {
	var fields []string
	for _, field := range [][2]string{
		{"interval", health.Interval},
		{"timeout", health.Timeout},
		{"healthy", health.Healthy},
		{"unhealthy", health.Unhealthy},
	} {
		if field[1] != "" {
			fields = append(fields, field[0])
		}
	}
	return cmp.Or(strings.Join(fields, ", "), "none")
}

func proxyOf(proxy platform.Proxy) string {
	switch {
	case proxy.ByHand:
		return "engine only"
	case !proxy.Supported():
		return "none"
	}
	return short(proxy.Key)
}
