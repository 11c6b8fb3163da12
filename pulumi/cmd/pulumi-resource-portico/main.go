// Command pulumi-resource-portico is the plugin that Pulumi starts for Portico's resources.
package main

import (
	"fmt"
	"os"

	host "github.com/pulumi/pulumi/pkg/v3/resource/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // For kubeconfigs that log in with it.

	"github.com/portico-k8s/portico/pulumi/internal/provider"
	"github.com/portico-k8s/portico/pulumi/schema"
)

func main() {
	if len(os.Args) == 2 && os.Args[1] == "--version" {
		fmt.Println(schema.Version)
		return
	}
	err := host.Main(schema.Name, func(engine *host.HostClient) (pulumirpc.ResourceProviderServer, error) {
		served, err := provider.New(engine)
		return served.Server(), err
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
