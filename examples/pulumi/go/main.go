// This program installs Portico and an ingress controller, and outputs its address.
package main

import (
	"github.com/portico-k8s/portico/pulumi/sdk/go/portico"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

const snippet = `map $http_upgrade $is_websocket {
  default "no";
  websocket "yes";
}
`

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	settings := config.New(ctx, "")
	installation, err := portico.NewInstallation(ctx, "portico", &portico.InstallationArgs{
		Values: portico.InstallationValuesArgs{
			Image: portico.InstallationValuesImageArgs{
				Repository: pulumi.String(settings.Require("imageRepository")),
				Tag:        pulumi.String(settings.Require("imageTag")),
			},
			Parts: portico.InstallationValuesPartsMap{
				"ingress": portico.InstallationValuesPartsArgs{Enabled: pulumi.Bool(true)},
			},
		},
	})
	if err != nil {
		return err
	}
	public, err := portico.NewIngressController(ctx, "public", &portico.IngressControllerArgs{
		Spec: portico.IngressControllerSpecArgs{
			Engine: pulumi.String("IngressNGINX"),
			Config: pulumi.StringMap{"http-snippet": pulumi.String(snippet)},
		},
	}, pulumi.DependsOn([]pulumi.Resource{installation}))
	if err != nil {
		return err
	}
	ctx.Export("address", public.Address)
	return nil
}
