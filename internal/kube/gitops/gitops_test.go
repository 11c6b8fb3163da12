package gitops_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/portico-k8s/portico/internal/kube/gitops"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/test/fixtures/golden"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/fixtures/repository"
)

// optionsOf takes a line of -f PATH, --exclude GLOB and --var NAME=VALUE.
func optionsOf(line string) gitops.Options {
	options, words := gitops.Options{Vars: map[string]string{}}, strings.Fields(line)
	for ; len(words) > 1; words = words[2:] {
		switch words[0] {
		case "-f":
			options.Paths = append(options.Paths, words[1])
		case "--exclude":
			options.Exclude = append(options.Exclude, words[1])
		default:
			name, value, _ := strings.Cut(words[1], "=")
			options.Vars[name] = value
		}
	}
	return options
}

func describe(set manifest.Set) string {
	var out strings.Builder
	for _, one := range set.Objects {
		fmt.Fprintf(&out, "%s:%d %s", one.File, one.Line, one.Ref())
		if !strings.Contains(one.GVK.Group, "fluxcd") && !strings.Contains(one.GVK.Group, "argoproj") {
			content := one.Content()
			metadata, _ := content["metadata"].(map[string]any)
			for _, value := range []any{metadata["labels"], metadata["annotations"], content["spec"], content["data"]} {
				if value != nil {
					fmt.Fprintf(&out, " %s", strings.NewReplacer("map[string]interface {}", "", "[]interface {}", "").Replace(fmt.Sprintf("%#v", value)))
				}
			}
		}
		if unknown := one.Unknown(); unknown != nil {
			fmt.Fprintf(&out, " UNKNOWN: %s", unknown.Cause)
		}
		out.WriteString("\n")
	}
	for _, err := range set.Errors {
		fmt.Fprintf(&out, "error: %v\n", err)
	}
	for _, one := range set.Unread {
		fmt.Fprintf(&out, "unread: %v %v\n", one, one.Hosts)
	}
	return fmt.Sprintf("%spassed: %v unlisted: %v\n", &out, set.Passed, set.Unlisted)
}

// Each input begins with the command lines to try, after a $.
func TestRepositories(t *testing.T) {
	pattern, err := filepath.Abs("testdata/*.txt")
	program.Must(t, err)
	golden.Each(t, pattern, func(t *testing.T, input string) (got string) {
		text, err := os.ReadFile(input)
		program.Must(t, err)
		repository.Enter(t, string(text))
		for line := range strings.Lines(string(text)) {
			if flags, is := strings.CutPrefix(line, "$ "); is {
				got += line + describe(gitops.Read(optionsOf(flags), nil)) + "\n"
			}
		}
		return got
	})
}

const service = "{apiVersion: v1, kind: Service, metadata: {name: web}}\n"

func TestNothingIsFetchedOrRun(t *testing.T) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer server.Close()
	plugin := func(field, settings string) string {
		return field + ": ['{apiVersion: builtin, metadata: {name: p}, " + settings + "}']"
	}
	for _, field := range []string{
		"bases: [URL]", "bases: [URL/a/b.git//c]", "bases: ['git::URL/a/b']", "bases: ['file:///a/b//c']", "components: [URL/a/b]",
		"crds: [URL]", "configurations: [URL]", "openapi: {path: URL}", "replacements: [{path: URL}]",
		"patches: [{path: URL}]", "patches: [{PATH: URL}]", "patchesStrategicMerge: [URL]", "patchesJson6902: [{path: URL, target: {name: web}}]",
		"configMapGenerator: [{name: c, files: [URL]}]", "configMapGenerator: [{name: c, files: [key=URL]}]",
		"secretGenerator: [{name: c, envs: [URL]}]", "secretGenerator: [{name: c, env: URL}]",
		"generators: [URL]", "transformers: [URL]", "transformers: [exec.yaml]", "generators: [exec.yaml]",
		"helmCharts: [{name: c, repo: URL, valuesFile: URL}]", "helmChartInflationGenerator: [{chartName: c, chartRepoUrl: URL, helmBin: ./tool}]",
		plugin("transformers", "kind: PatchTransformer, Path: URL"), plugin("transformers", "kind: PatchStrategicMergeTransformer, paths: [URL]"),
		plugin("transformers", "kind: ReplacementTransformer, replacements: [{path: URL}]"),
		plugin("transformers", "kind: ValueAddTransformer, targetFilePath: URL"),
		plugin("transformers", "kind: LabelTransformer, items: [{apiVersion: builtin, kind: PatchTransformer, metadata: {name: q}, path: URL}]"),
		plugin("generators", "kind: ConfigMapGenerator, files: [URL]"), plugin("generators", "kind: HelmChartInflationGenerator, name: c, repo: URL"),
	} {
		repository.Enter(t, "== kustomization.yaml\nresources: [web.yaml]\nvalidators: [exec.yaml, "+server.URL+"]\n"+
			strings.ReplaceAll(field, "URL", server.URL+"/x")+"\n== web.yaml\n"+service+
			"== exec.yaml\n{apiVersion: a.example/v1, kind: Tool, metadata: {name: t, annotations: {config.kubernetes.io/function: 'exec: {path: ./tool}'}}}\n")
		folder := manifest.Absolute(".")
		for _, name := range []string{"tool", "git", "helm"} {
			program.Must(t, os.WriteFile(name, []byte("#!/bin/sh\n: > "+folder+"/ran\n"), 0o700))
		}
		t.Setenv("PATH", folder)
		set := gitops.Read(optionsOf("-f ."), nil)
		if _, err := os.Stat("ran"); err == nil || calls.Load() > 0 {
			t.Fatalf("%s made a request or ran a program", field)
		}
		if len(set.Unread) == 0 || len(set.Errors) > 0 || len(set.Objects) == 0 || set.Objects[0].Name != "web" {
			t.Errorf("%s gave\n%s", field, describe(set))
		}
	}
}

func TestAFileOutsideTheRepositoryIsNotRead(t *testing.T) {
	for _, entry := range []string{"../../key", "link", "../.git/config"} {
		repository.Enter(t, "== key\nhidden\n== repo/.git/config\nhidden\n== repo/app/link -> ../../key\n"+
			"== repo/app/kustomization.yaml\nsecretGenerator: [{name: s, files: ['token="+entry+"']}]\n")
		if set := gitops.Read(optionsOf("-f repo"), nil); len(set.Objects) > 0 || !strings.Contains(describe(set), "is outside the repository") {
			t.Errorf("%s gave\n%s", entry, describe(set))
		}
	}
}

func TestAnErrorQuotesNoValue(t *testing.T) {
	for _, field := range []string{
		"secretGenerator: [{name: s, literals: [hunter2]}]",
		"secretGenerator: [{name: s, literals: [a=hunter2, a=hunter2]}]",
		"patches: [{patch: '[{op: add, path: /a, value: hunter2}]'}]",
		"patches: [{patch: '{kind: Secret, stringData: {a: hunter2}}'}]",
		"patches: [{patch: '[{op: test, path: /kind, value: hunter2}]', target: {name: web}}]",
		"components: ['https://me:hunter2@git.example/a?token=hunter2']",
	} {
		repository.Enter(t, "== kustomization.yaml\nresources: [web.yaml]\n"+field+"\n== web.yaml\n"+service)
		if set := gitops.Read(optionsOf("-f ."), nil); len(set.Errors)+len(set.Unread) == 0 || strings.Contains(describe(set), "hunter2") {
			t.Errorf("%s gave\n%s", field, describe(set))
		}
	}
}
