package istio_test

import (
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/sources"
)

func TestNamesAndRoutes(t *testing.T) { sources.Check(t) }
