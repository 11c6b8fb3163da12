package workspace

import (
	"strings"
	"testing"
)

func documentOf(name string) string {
	return "---\nname: " + name + "\nports:\n- 80\naddress: 192.0.2.10\n"
}

func TestEveryCutOfAnEditedFileIsNoticed(t *testing.T) {
	before := "ttl: 60\n" + documentOf("a") + documentOf("b") + documentOf("c") + "dryRun: true\n"
	for _, head := range []string{"ttl: 60\n", "ttl: 3600\n", "ttl: 60\nmore: lines\nthan: are\nlost: later\n"} {
		after := head + strings.TrimPrefix(before, "ttl: 60\n")
		for size := range len(after) {
			if !lostItsEnd(before, after[:size]) {
				t.Errorf("%q passes for whole", after[:size])
			}
		}
	}
	if !lostItsEnd(documentOf("a")+documentOf("b")+documentOf("c"), documentOf("z")+documentOf("b")) {
		t.Error("a cut between documents that end alike passes for whole")
	}
}

func TestOrdinaryEditsAreNotTakenForCuts(t *testing.T) {
	a, b, c := documentOf("a"), documentOf("b"), documentOf("c")
	for name, after := range map[string]string{
		"an added document":       a + b + c + documentOf("d"),
		"an added line":           a + b + c + "dryRun: true\n",
		"a removed first":         b + c,
		"a removed middle":        a + c,
		"a renamed last":          a + b + documentOf("d"),
		"a shorter last line":     a + b + strings.Replace(c, ".10", ".1", 1),
		"another address for all": strings.ReplaceAll(a+b+c, ".10", ".9"),
		"a removed line":          a + b + strings.Replace(c, "- 80\n", "", 1),
		"other line ends":         strings.ReplaceAll(a+b+c, "\n", "\r\n"),
	} {
		if lostItsEnd(a+b+c, after) {
			t.Errorf("%s is taken for a cut", name)
		}
	}
}
