//go:build dist

// Package dist_test installs Portico outside the checkout, in each way that the docs give, and uses what it installed.
package dist_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/cluster/assets"
	"github.com/portico-k8s/portico/test/fixtures/dnsquery"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	module   = "github.com/portico-k8s/portico"
	version  = "v0.98.7"
	checkout = "../../.."
)

var must = program.Must

// shell runs programs in a folder, with variables added to the environment.
type shell struct {
	dir string
	env []string
}

func (s shell) command(name string, args ...string) *exec.Cmd {
	// env looks the program up on the PATH of s.
	cmd := exec.Command("env", slices.Concat(s.env, []string{name}, args)...)
	cmd.Dir = s.dir
	return cmd
}

// want demands an exit status and some fragments, and returns what the program printed.
func (s shell) want(t *testing.T, status int, line []string, fragments ...string) string {
	t.Helper()
	cmd := s.command(line[0], line[1:]...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%q: %v, want exit status %d:\n%s", line, err, status, output)
	}
	for _, fragment := range fragments {
		if !strings.Contains(string(output), fragment) {
			t.Errorf("%q did not print %q:\n%s", line, fragment, output)
		}
	}
	return string(output)
}

func (s shell) run(t *testing.T, line ...string) string {
	t.Helper()
	return s.want(t, 0, line)
}

func TestArchive(t *testing.T) {
	t.Parallel()
	archive := fmt.Sprintf("portico_%s_%s_%s.tar.gz", version, runtime.GOOS, runtime.GOARCH)
	checksums := "portico_" + version + "_checksums.txt"
	build := func(source string) string {
		folder := t.TempDir()
		shell{dir: source}.run(t, "make", "dist", "VERSION="+version, "DIST="+folder, "DIST_PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
		return folder
	}
	built := shell{dir: build(checkout)}
	built.want(t, 0, []string{program.Find(t, "sha256sum", "coreutils"), "-c", checksums}, archive+": OK")

	clone := t.TempDir()
	shell{}.run(t, "git", "clone", "--quiet", repository(t), clone)
	shell{dir: build(clone)}.run(t, "cmp", checksums, filepath.Join(built.dir, checksums))

	bin := t.TempDir()
	built.run(t, "tar", "-xzf", archive, "-C", bin)
	shell{dir: checkout}.run(t, "cmp", "LICENSE", filepath.Join(bin, "LICENSE"))
	wantSBOM(t, filepath.Join(built.dir, strings.TrimSuffix(archive, ".tar.gz")+".cdx.json"), filepath.Join(bin, "portico"))
	user := newUser(t, bin)
	for name, file := range map[string]string{"bash": "portico.bash", "zsh": "_portico", "fish": "portico.fish", "powershell": "portico.ps1"} {
		script, err := os.ReadFile(filepath.Join(bin, "completions", file))
		must(t, err)
		if string(script) != user.run(t, "portico", "completion", name) {
			t.Errorf("completions/%s is not what `portico completion %s` prints", file, name)
		}
	}
	use(t, user)
}

func TestGoInstall(t *testing.T) {
	t.Parallel()
	// The test's own module cache keeps this version out of the user's, and is filled from the user's downloads.
	source := shell{dir: checkout}
	source.run(t, "go", "mod", "download")
	source.run(t, "go", "mod", "graph")
	downloads := filepath.Join(strings.TrimSpace(source.run(t, "go", "env", "GOMODCACHE")), "cache", "download")
	bin := t.TempDir()
	shell{dir: t.TempDir(), env: []string{
		"GOBIN=" + bin, "GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0",
		"GOPROXY=file://" + downloads, "GONOPROXY=" + module, "GOSUMDB=off",
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + repository(t) + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}}.run(t, "go", "install", module+"/cmd/portico@"+version)

	for _, name := range []string{"kubectl-portico", "kubectl_complete-portico"} {
		must(t, os.Symlink("portico", filepath.Join(bin, name)))
	}
	use(t, newUser(t, bin))
}

// repository returns a git repository in which the checkout's files, as they are now, have the version's tag.
func repository(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	shell{}.run(t, program.Find(t, "git", "git"), "init", "--quiet", "--bare", folder)
	git := shell{dir: checkout, env: []string{"GIT_DIR=" + folder, "GIT_WORK_TREE=.", "GIT_CONFIG_GLOBAL=" + os.DevNull}}
	git.run(t, "git", "add", "--all")
	git.run(t, "git", "-c", "user.name=Test", "-c", "user.email=test@example.test", "commit", "--quiet", "--message", "Release")
	git.run(t, "git", "tag", version)
	return folder
}

// newUser has bin on the PATH, and a home with the examples and no kubeconfig.
func newUser(t *testing.T, bin string) shell {
	t.Helper()
	home := t.TempDir()
	must(t, os.CopyFS(home, os.DirFS(filepath.Join(checkout, "examples"))))
	return shell{dir: home, env: []string{"HOME=" + home, "XDG_STATE_HOME=", "KUBECONFIG=", "PATH=" + bin + ":" + os.Getenv("PATH")}}
}

func use(t *testing.T, user shell) {
	t.Run("alone", func(t *testing.T) {
		doMainJobs(t, user, "portico")
		user.want(t, 0, []string{"portico", "doctor", "--help"}, "\n  portico doctor [flags]", "| portico doctor -f -")
	})
	t.Run("in bash", func(t *testing.T) {
		const tab = `source /usr/share/bash-completion/bash_completion && source <(portico completion bash) &&
			COMP_LINE="portico doc" COMP_POINT=11 COMP_WORDS=(portico doc) COMP_CWORD=1 && __start_portico; echo "<${COMPREPLY[*]}>"`
		program.Find(t, "dh_bash-completion", "bash-completion")
		user.want(t, 0, []string{"bash", "-c", tab}, "<doctor>")
	})
	t.Run("through kubectl", func(t *testing.T) {
		kubectl := findKubectl(t)
		doMainJobs(t, user, kubectl, "portico")
		user.want(t, 0, []string{kubectl, "portico", "doctor", "--help"}, "\n  kubectl portico doctor [flags]", "| kubectl portico doctor -f -")

		user.run(t, kubectl, "config", "set-context", "attic")
		for typed, offer := range map[string]string{
			"doc": "doctor\t", "doctor --pol": "--policy\t", "doctor -o ": "sarif\n", "map -o ": "html\n",
			"plan --context ": "attic\n", "doctor --ignore NginxInUse,Name": "NginxInUse,NameStale\t",
		} {
			user.want(t, 0, append([]string{kubectl, "__complete", "portico"}, strings.Split(typed, " ")...), offer)
		}
	})
}

func doMainJobs(t *testing.T, user shell, portico ...string) {
	t.Helper()
	line := func(args ...string) []string { return slices.Concat(portico, args) }
	user.want(t, 0, line("version"), "portico "+version+"\n")
	user.want(t, 0, line("crds"), "name: dnstargets.portico.dev")
	user.want(t, 2, line("doctor", "-f", "map"), "ServicePortMissing")
	user.want(t, 2, line("map", "-f", "map"), "<!doctype html>", "shop.acme.example")

	address := program.FreeAddress(t)
	run := line("run", "-f", "homelab", "--dns-listen", address, "--state-dir", t.TempDir())
	program.Start(t, user.command(run[0], run[1:]...))
	program.Eventually(t, func() error {
		values, err := dnsquery.Values(address, "mqtt.home.example", "A")
		if err == nil && !slices.Equal(values, []string{"192.0.2.81"}) {
			return fmt.Errorf("mqtt.home.example is %q", values)
		}
		return err
	})
}

func findKubectl(t *testing.T) string {
	t.Helper()
	folder, err := assets.Conda([]string{"kubernetes-client=1.34.3"}, "kubectl")
	if errors.Is(err, assets.ErrMissing) {
		return program.Find(t, "kubectl", "kubernetes-client")
	}
	must(t, err)
	return filepath.Join(folder, "kubectl")
}
