package keys_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/source/keys"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

var root = os.DirFS("../../..")

// A key that a part reads or writes, and that the table lacks, would be reported as unknown.
func TestTheTableHasEveryKeyInTheCode(t *testing.T) {
	uses := regexp.MustCompile(`Annotation\s*=\s*"portico\.dev/([^"]+)"|[aA]nnotations\.(?:Find|List)\("([^"]+)"\)|Choice\("([^"]+)"`)
	found := 0
	for _, folder := range []string{"api", "internal"} {
		program.Must(t, fs.WalkDir(root, folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			text, err := fs.ReadFile(root, path)
			for _, use := range uses.FindAllStringSubmatch(string(text), -1) {
				found++
				if _, known := keys.Lookup(strings.Join(use[1:], "")); !known {
					t.Errorf("%s has %s; add that key to keys.All", path, use[0])
				}
			}
			return err
		}))
	}
	if found < len(keys.All) {
		t.Errorf("only %d uses were found", found)
	}
}
