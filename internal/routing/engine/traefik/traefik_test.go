package traefik_test

import (
	"testing"

	"github.com/portico-k8s/portico/internal/routing/engine/traefik"
	"github.com/portico-k8s/portico/test/fixtures/enginetest"
)

func TestPods(t *testing.T) { enginetest.Pods(t, traefik.Engine{}) }
