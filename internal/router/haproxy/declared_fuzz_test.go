package haproxy

import (
	"strings"
	"testing"
)

// A ConfigMap gives all of its items or none, and the name of each is one word in a mark and in haproxy.cfg.
func FuzzConfigMap(f *testing.F) {
	f.Add("resources:\n- type: backend\n  definition: &d {name: shop, log: yes}\n  ha_servers:\n" +
		"  - {type: node-service, serviceName: web, servicePort: 80, definition: *d}\n")
	f.Add("resources: [{type: frontend, definition: {name: a, ha_acls: {item: [{name: b}]}}}]")
	f.Add("# nothing")
	f.Fuzz(func(t *testing.T, text string) {
		declarations, err := parseConfigMap(&ConfigMap{Text: text})
		if err != nil && len(declarations) > 0 {
			t.Errorf("%q gave both items and %v", text, err)
		}
		for _, declared := range declarations {
			if declared.Name == "" || strings.ContainsAny(declared.Name, " \t\r\n#\\\"'") {
				t.Errorf("%q declares %q", text, declared.Name)
			}
		}
	})
}
