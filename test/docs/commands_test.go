package docs_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/harness"
)

var (
	porticoCall = regexp.MustCompile(`(?m)(?:^|\| |&& |\$ )(?:bin/|go run \./cmd/|kubectl )?portico ([^|>&#\n]+)`)
	subcommand  = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	flagName    = regexp.MustCompile(`^--?[a-z][a-z-]*`)
)

// shellText returns what a reader might type: the shell blocks, the prompts of the console blocks, and inline code.
func (p page) shellText() string {
	var lines []string
	for _, match := range inlineCode.FindAllStringSubmatch(p.prose, -1) {
		lines = append(lines, strings.Join(strings.Fields(match[1]), " "))
	}
	for _, code := range p.blocks {
		for line := range strings.Lines(strings.ReplaceAll(code.text, "\\\n", " ")) {
			if code.language == "sh" || (code.language == "console" && strings.HasPrefix(line, "$ ")) {
				lines = append(lines, line)
			}
		}
	}
	return strings.Join(lines, "\n")
}

// helpFor returns the help of the deepest command that words name.
func helpFor(t *testing.T, words []string) (help string, exists bool) {
	t.Helper()
	command := []string{}
	for _, word := range words {
		help = harness.Command(t, "", append(command, "--help")...).Stdout
		if !strings.Contains(help, "Available Commands:") || !subcommand.MatchString(word) {
			return help, true
		}
		if !strings.Contains(help, "\n  "+word+" ") {
			return help, false
		}
		command = append(command, word)
	}
	return harness.Command(t, "", append(command, "--help")...).Stdout, true
}

func TestCommandsAndFlagsExist(t *testing.T) {
	calls := 0
	for _, manual := range readPages(t) {
		for _, match := range porticoCall.FindAllStringSubmatch(manual.shellText(), -1) {
			calls++
			words := strings.Fields(match[1])
			help, exists := helpFor(t, words)
			if !exists {
				t.Errorf("%s: there is no command `portico %s`", manual.name, match[1])
			}
			for _, word := range words {
				if flag := flagName.FindString(word); flag != "" && !regexp.MustCompile(` `+flag+`[ ,]`).MatchString(help) {
					t.Errorf("%s: `portico %s` has no flag %s", manual.name, match[1], flag)
				}
			}
		}
	}
	if calls == 0 {
		t.Error("no command was found in the manual")
	}
}
