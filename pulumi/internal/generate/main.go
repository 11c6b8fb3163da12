// Command generate writes the Pulumi schema from the CRDs and the chart, and the four SDKs from the schema.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/png"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	dotnet "github.com/pulumi/pulumi-dotnet/pulumi-language-dotnet/v3/codegen"
	golang "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	pulumi "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// tool is named in the header of each generated file.
const tool = "make generate-pulumi"

var languages = map[string]pulumi.RawMessage{
	"go":     pulumi.RawMessage(`{"importBasePath": "github.com/portico-k8s/portico/pulumi/sdk/go/portico", "respectSchemaVersion": true}`),
	"nodejs": pulumi.RawMessage(`{"packageName": "@portico-k8s/pulumi", "typescriptVersion": "^5.0.0", "respectSchemaVersion": true}`),
	"python": pulumi.RawMessage(`{"pyproject": {"enabled": true}, "respectSchemaVersion": true}`),
	"csharp": pulumi.RawMessage(`{"packageReferences": {"Pulumi": "3.*"}, "respectSchemaVersion": true}`),
}

type files = map[string][]byte

func main() {
	committed := flag.String("committed", "", "The folder that gets schema/schema.json and sdk/go")
	others := flag.String("others", "", "The folder that gets nodejs, python and dotnet")
	flag.Parse()
	if err := run(*committed, *others); err != nil {
		log.Fatal(err)
	}
}

func run(committed, others string) error {
	if committed == "" || others == "" {
		return errors.New("give both -committed and -others")
	}
	spec, err := packageSpec()
	if err != nil {
		return err
	}
	encoded, err := json.MarshalIndent(spec, "", "  ")
	if err != nil {
		return err
	}
	if err := write(filepath.Join(committed, "schema"), files{"schema.json": append(encoded, '\n')}); err != nil {
		return err
	}
	for folder, generate := range map[string]func(*pulumi.Package) (files, error){
		filepath.Join(committed, "sdk", "go"): func(p *pulumi.Package) (files, error) { return golang.GeneratePackage(tool, p, nil) },
		filepath.Join(others, "nodejs"):       func(p *pulumi.Package) (files, error) { return nodejs.GeneratePackage(tool, p, nil, nil, false, nil) },
		filepath.Join(others, "python"):       func(p *pulumi.Package) (files, error) { return python.GeneratePackage(tool, p, nil, nil) },
		filepath.Join(others, "dotnet"):       generateDotnet,
	} {
		bound, err := pulumi.ImportSpec(spec, nil, pulumi.ValidationOptions{}) // Each generator changes its own.
		if err != nil {
			return err
		}
		sdk, err := generate(bound)
		if err != nil {
			return fmt.Errorf("%s: %w", folder, err)
		}
		if err := errors.Join(os.RemoveAll(folder), write(folder, sdk)); err != nil {
			return err
		}
	}
	return nil
}

// generateDotnet serves a blank icon on loopback, because the generator would otherwise download Pulumi's logo.
func generateDotnet(bound *pulumi.Package) (files, error) {
	icon := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		_ = png.Encode(response, image.NewAlpha(image.Rect(0, 0, 64, 64))) // The generator reports a broken download.
	}))
	defer icon.Close()
	bound.LogoURL = icon.URL
	return dotnet.GeneratePackage(tool, bound, nil, nil)
}

func write(folder string, contents files) error {
	for name, content := range contents {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); err != nil {
			return err
		}
	}
	return nil
}
