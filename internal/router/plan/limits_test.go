package plan_test

import (
	"strings"
	"testing"
)

func TestAConfigMapThatWouldGrowKeepsItsItems(t *testing.T) {
	for phrase, extra := range map[string]string{
		"more than 64 MiB":     "[&a " + strings.Repeat("x", 100_000) + strings.Repeat(", *a", 1000) + "]",
		"more than 200 levels": strings.Repeat("[", 200) + strings.Repeat("]", 200),
	} {
		w := newWorld(t)
		declaring := w.configMap("shop", "resources: [{type: backend, definition: {name: shop}}]")
		w.want("create backend/shop")
		declaring.Text += "\nextra: " + extra
		if message := w.want("InvalidDefinition shop").Problems[0].Message; !strings.Contains(message, phrase) {
			t.Errorf("the problem %q lacks %q", message, phrase)
		}
	}
}

func TestAPathThatIsTooLongIsNamed(t *testing.T) {
	w := newWorld(t)
	w.ingress("shop", "web", "shop.example").Rules[0].Paths[0].Text = "/" + strings.Repeat("a", 1024)
	if message := w.want("InvalidRule web").Problems[0].Message; !strings.Contains(message, "at most 1024 bytes") {
		t.Errorf("the problem is %q", message)
	}
}
