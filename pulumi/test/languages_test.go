package pulumi_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/pulumi/schema"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const snippet = "map $http_upgrade $is_websocket {\n  default \"no\";\n  websocket \"yes\";\n}\n"

// example copies an example out of the checkout, and gives it a cluster that knows nothing of Portico.
func example(t *testing.T, language string) *stack {
	t.Parallel()
	s := newStack(t)
	must(t, os.CopyFS(s.folder, os.DirFS(built(t, "examples/pulumi/"+language))))
	s.removeCRDs()
	s.initialise()
	return s
}

func (s *stack) addTestdata(name string) {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	must(s, err)
	s.write(name, string(text))
}

func (s *stack) checkExample() {
	s.Helper()
	s.want("the address", s.output("address"), assignedAddress)
	s.want("the snippet", get[corev1.ConfigMap](s, "ingress", "portico-public").Data["http-snippet"], snippet)
}

func (s *stack) destroyExample() {
	s.Helper()
	s.pulumi(destroy...)
	s.absent(&v1alpha1.IngressController{}, "", "public")
	s.absent(&corev1.Service{}, "ingress", "portico-public")
	s.absent(&appsv1.Deployment{}, "portico-system", "portico")
	s.want("runs of the uninstall hook", s.hooksRun, 1)
	get[apiextensionsv1.CustomResourceDefinition](s, "", "ingresscontrollers.portico.dev")
}

func TestYAML(t *testing.T) {
	s := example(t, "yaml")
	s.pulumi("up", "--yes")
	s.checkExample()
	s.pulumi(unchanged...)
	s.destroyExample()
}

// runInline takes a program of testdata through its life.
func (s *stack) runInline(name string, args ...string) {
	s.Helper()
	for _, step := range []string{"preview", "up", "unchanged"} {
		cmd := s.command(name, args...)
		cmd.Env = append(append(cmd.Env, s.offline...), "STEP="+step)
		s.run(cmd)
	}
	s.checkExample()
	const label = "at-198-51-100-7"
	s.want("the static address", get[corev1.Service](s, label, "portico-second").Annotations["metallb.io/loadBalancerIPs"], assignedAddress+"0")
	s.want("the toleration", get[appsv1.Deployment](s, label, "portico-second").Spec.Template.Spec.Tolerations[0].Key, label)
	s.want("the empty object is there", get[v1alpha1.DNSTarget](s, "", "lan").Spec.Builtin != nil, true)
	s.destroyExample()
}

func TestGo(t *testing.T) {
	git := program.Find(t, "git", "git")
	s := example(t, "go")

	// The repository as a release tags it: the SDK is the innermost of three modules.
	repository := t.TempDir()
	must(t, os.CopyFS(filepath.Join(repository, "pulumi/sdk"), os.DirFS(built(t, "pulumi/sdk"))))
	for _, name := range []string{"go.mod", "pulumi/go.mod"} {
		text, err := os.ReadFile(built(t, name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(repository, name), text, 0o600))
	}
	s.write("gitconfig", "[user]\nname = test\nemail = test@example.test\n[protocol]\nallow = never\n[protocol \"file\"]\nallow = always\n"+
		"[url \"file://"+repository+"\"]\ninsteadOf = https://github.com/portico-k8s/portico\n")
	s.env = append(s.env, "GIT_CONFIG_GLOBAL="+filepath.Join(s.folder, "gitconfig"), "GIT_CONFIG_NOSYSTEM=1")
	for _, args := range [][]string{{"init"}, {"add", "."}, {"commit", "--message=Release"}, {"tag", "pulumi/sdk/v" + schema.Version}} {
		s.run(s.command(git, append([]string{"-C", repository}, args...)...))
	}

	// A module cache of its own keeps this tag out of the user's, which supplies the other modules.
	settings := strings.Fields(s.run(s.command("go", "env", "GOMODCACHE", "GOPROXY")))
	s.env = append(s.env, "GOMODCACHE="+t.TempDir(), "GOPROXY=file://"+settings[0]+"/cache/download,"+settings[1],
		"GOPRIVATE=github.com/portico-k8s", "GOFLAGS=-modcacherw "+os.Getenv("GOFLAGS"), "GOWORK=off", "GOSUMDB=off")
	// The example names no version, so this stops tidy from taking the newest Pulumi, which would have to be compiled.
	pulumiSDK, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f={{.Path}}@{{.Version}}", "github.com/pulumi/pulumi/sdk/v3").Output()
	must(t, err)
	s.run(s.command("go", "mod", "edit", "-require", strings.TrimSpace(string(pulumiSDK))))
	sums, err := os.ReadFile(built(t, "pulumi/go.sum"))
	must(t, err)
	s.write("go.sum", string(sums))
	s.addTestdata("inline_test.go")
	s.run(s.command("go", "mod", "tidy"))
	s.contains(s.read("go.mod"), "github.com/portico-k8s/portico/pulumi/sdk v"+schema.Version+"\n")
	if strings.Contains(s.read("go.sum"), "k8s.io/client-go") {
		t.Error("the SDK brings in the provider's dependencies")
	}
	s.run(s.command("go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-o", "inline"))
	s.runInline("./inline")
}

func TestTypeScript(t *testing.T) {
	npm, node := program.Find(t, "npm", "npm"), program.Find(t, "node", "nodejs")
	s := example(t, "typescript")
	s.addTestdata("inline.ts")
	s.run(s.command(npm, "install", "--prefer-offline", "--no-audit", "--no-fund", built(t, "dist/pulumi/portico-k8s-pulumi-"+schema.Version+".tgz")))
	installed := s.read("node_modules/@portico-k8s/pulumi/package.json")
	if strings.Contains(installed, `install"`) {
		t.Errorf("the package has an install hook:\n%s", installed)
	}
	s.want("the SDK's version", s.run(s.command(node, "--print", `require("@portico-k8s/pulumi/utilities").getVersion()`)), schema.Version+"\n")
	if strings.Contains(s.read("node_modules/@portico-k8s/pulumi/provider.js"), "pulumi.secret(args.kubeconfig) : undefined") {
		t.Error("the SDK drops an empty kubeconfig, so the provider cannot refuse it")
	}
	s.run(s.command(node, "node_modules/typescript/bin/tsc"))
	s.runInline(node, "bin/inline.js")
}

// Pulumi's Python runtime is not among the project's tools, so this checks the syntax alone.
func TestPythonParses(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), program.Find(t, "python3", "python3"), "-m", "compileall", "-q",
		built(t, "dist/pulumi/python/pulumi_portico/__init__.py"), built(t, "dist/pulumi/python"), built(t, "examples/pulumi/python"))
	cmd.Env = append(os.Environ(), "PYTHONPYCACHEPREFIX="+t.TempDir())
	if output, err := cmd.CombinedOutput(); err != nil || len(output) > 0 {
		t.Fatalf("%v\n%s", err, output)
	}
}
