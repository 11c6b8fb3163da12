//go:build e2e

// Package e2e runs Portico as pods on a real node: `make e2e`. The long tests each have a node of their own.
// The others share one and run one after another, so each removes what it installs.
package e2e

import (
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/helm"
	"github.com/portico-k8s/portico/test/fixtures/node"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

var (
	cluster *node.Node
	images  []node.Image
)

// declare, in the value of a package variable, has an image built before the node starts. A test then loads it.
func declare(image node.Image) node.Image {
	images = append(images, image)
	return image
}

func TestMain(m *testing.M) {
	node.Main(node.Suite{
		Images: images,
		Apart:  []string{"TestClusterDNS", "TestIngressController", "TestExplain"},
		Prepare: func() error {
			_, err := helm.Find()
			return err
		},
		Run: func(started *node.Node) int {
			cluster = started
			return m.Run()
		},
	})
}

var must = program.Must
