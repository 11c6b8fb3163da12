package source_test

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

func TestOnlyLongAnnotationsThatAreReadAreKept(t *testing.T) {
	long := strings.Repeat("x", 64)
	meta := source.MetaOf(object.Ingress, &metav1.ObjectMeta{Annotations: map[string]string{
		"portico.dev/hostname": long, "example.com/read": long, "example.com/unread": long, "example.com/short": long[1:],
	}}, "example.com/read")
	for key, value := range meta.Annotations.All() {
		if kept := strings.HasPrefix(value, "xxx"); kept == (key == "example.com/unread") {
			t.Errorf("%s is kept as %q", key, value)
		}
	}
	if len(meta.Annotations) != 8 {
		t.Errorf("selectors need every key, and there are %q", meta.Annotations)
	}
}

func TestConsent(t *testing.T) {
	const dns, enabled, controller = "portico.dev/dns", "dns.pfsense.org/enabled", "external-dns.alpha.kubernetes.io/controller"
	for _, test := range []struct {
		annotations source.Pairs
		want        source.Consent
		invalid     bool
	}{
		{nil, source.Unstated, false},
		{source.Pairs{dns, " True "}, source.OptedIn, false},
		{source.Pairs{dns, "false"}, source.OptedOut, false},
		{source.Pairs{dns, "0"}, source.Unstated, true},
		{source.Pairs{enabled, "1"}, source.OptedIn, false},
		{source.Pairs{enabled, "0"}, source.OptedOut, false},
		{source.Pairs{enabled, "0", dns, "true"}, source.OptedIn, false},
		{source.Pairs{controller, "dns-controller"}, source.Unstated, false},
		{source.Pairs{enabled, "true", controller, "other"}, source.OptedOut, false},
	} {
		if got, err := test.annotations.Consent(); got != test.want || (err != nil) != test.invalid {
			t.Errorf("%q gives %d, %v", test.annotations, got, err)
		}
	}
}
