package sidecar

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestALateWatchDoesNotBringBackAFormerHolder(t *testing.T) {
	var h holders
	for _, step := range []struct{ version, holder, want string }{{"10", "shop", "shop"}, {"9", "tenant", "shop"}, {"11", "tenant", "tenant"}} {
		program.Must(t, h.load(&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{ResourceVersion: step.version},
			Data:       map[string]string{"holders.json": `{"version": 1, "holders": {"shop.example/": "` + step.holder + `"}}`},
		}))
		if got := h.stored["shop.example/"]; got != step.want {
			t.Errorf("after version %s the holder is %s, want %s", step.version, got, step.want)
		}
	}
}
