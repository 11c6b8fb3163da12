package main

import (
	"os"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/pulumi/sdk/go/portico"
	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// extended is the example, and resources whose nested fields take its output.
func extended(ctx *pulumi.Context) error {
	if err := program(ctx); err != nil {
		return err
	}
	address := ctx.GetCurrentExportMap()["address"].(pulumi.StringOutput)
	label := address.ApplyT(func(a string) string { return "at-" + strings.ReplaceAll(a, ".", "-") }).(pulumi.StringOutput)
	_, err := portico.NewIngressController(ctx, "second", &portico.IngressControllerArgs{Spec: portico.IngressControllerSpecArgs{
		Namespace: label,
		Publish: portico.IngressControllerSpecPublishArgs{
			Platform:  pulumi.String("MetalLB"),
			Addresses: pulumi.StringArray{pulumi.Sprintf("%s0", address)},
		},
		Placement: portico.IngressControllerSpecPlacementArgs{Tolerations: portico.IngressControllerSpecPlacementTolerationsArray{
			portico.IngressControllerSpecPlacementTolerationsArgs{Key: label, Operator: pulumi.String("Exists")},
		}},
	}})
	if err != nil {
		return err
	}
	_, err = portico.NewDNSTarget(ctx, "lan", &portico.DNSTargetArgs{WaitForReady: pulumi.Bool(false), Spec: portico.DNSTargetSpecArgs{
		Owner: label, Domains: pulumi.ToStringArray([]string{"home.example"}), Builtin: portico.DNSTargetSpecBuiltinArgs{},
	}})
	return err
}

// TestInline does what the Go language host would.
func TestInline(t *testing.T) {
	stack, err := auto.SelectStackInlineSource(t.Context(), "test", "ingress", extended, auto.WorkDir("."))
	if err == nil {
		switch os.Getenv("STEP") {
		case "preview":
			_, err = stack.Preview(t.Context())
		case "up":
			_, err = stack.Up(t.Context())
		case "unchanged":
			_, err = stack.Preview(t.Context(), optpreview.ExpectNoChanges())
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}
