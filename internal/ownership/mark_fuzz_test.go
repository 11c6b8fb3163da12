package ownership_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/ownership"
)

func FuzzParseMark(f *testing.F) {
	f.Add("portico/v1 owner=homelab target=lan for=Ingress/default/app,IngressController/public proxy=kept")
	f.Add("portico/v2 owner=homelab")
	f.Add("the printer")
	f.Fuzz(func(t *testing.T, text string) {
		mark, err := ownership.ParseMark(text)
		if errors.Is(err, ownership.ErrNoMark) == strings.HasPrefix(text, "portico/v") || mark.IsZero() != (err != nil) {
			t.Fatalf("%q gave %+v, %v", text, mark, err)
		}
		if err != nil {
			return
		}
		for _, same := range []string{mark.String(), text + " ask Sam first", text + " colour=blue"} {
			if again, err := ownership.ParseMark(same); err != nil || !again.Equal(mark) {
				t.Errorf("%q gave %+v, but %q gives %+v, %v", text, mark, same, again, err)
			}
		}
	})
}
