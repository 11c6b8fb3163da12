package topology_test

import (
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/sources"
)

func TestBuild(t *testing.T) { sources.Check(t) }
