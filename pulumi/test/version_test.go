package pulumi_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestOneVersion(t *testing.T) {
	binary := built(t, "bin/pulumi-resource-portico")
	printed, err := exec.CommandContext(t.Context(), binary, "--version").Output()
	must(t, err)
	version := strings.TrimSpace(string(printed))

	// A plugin prints its port, and then answers as it does to Pulumi.
	process := program.Start(t, exec.Command(binary))
	program.Eventually(t, func() error {
		if !strings.HasSuffix(process.Output(), "\n") {
			return os.ErrNotExist
		}
		return nil
	})
	connection, err := grpc.NewClient("127.0.0.1:"+strings.TrimSpace(process.Output()), grpc.WithTransportCredentials(insecure.NewCredentials()))
	must(t, err)
	t.Cleanup(func() { must(t, connection.Close()) })
	plugin := pulumirpc.NewResourceProviderClient(connection)
	info, err := plugin.GetPluginInfo(t.Context(), &emptypb.Empty{})
	must(t, err)
	served, err := plugin.GetSchema(t.Context(), &pulumirpc.GetSchemaRequest{})
	must(t, err)
	var declared struct{ Version string }
	must(t, json.Unmarshal([]byte(served.GetSchema()), &declared))
	if version == "" || info.GetVersion() != version || declared.Version != version {
		t.Errorf("the binary prints %q, tells Pulumi %q, and has a schema of %q", version, info.GetVersion(), declared.Version)
	}

	for file, form := range map[string]string{
		"pulumi/sdk/go/portico/pulumi-plugin.json":             `"version": "VERSION"`,
		"pulumi/sdk/go/portico/internal/pulumiUtilities.go":    `semver.MustParse("VERSION")`,
		"dist/pulumi/nodejs/package.json":                      `"version": "VERSION"`,
		"dist/pulumi/python/pyproject.toml":                    `version = "VERSION"`,
		"dist/pulumi/python/pulumi_portico/pulumi-plugin.json": `"version": "VERSION"`,
		"dist/pulumi/dotnet/Pulumi.Portico.csproj":             `<Version>VERSION</Version>`,
		"dist/pulumi/dotnet/version.txt":                       `VERSION`,
	} {
		text, err := os.ReadFile(built(t, file))
		must(t, err)
		if want := strings.Replace(form, "VERSION", version, 1); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %s", file, want)
		}
	}
}
