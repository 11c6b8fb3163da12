package externaldns

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/migrate"
)

// Both spellings of a flag give the same value, no filter is lost among other words, and no error quotes a value.
func FuzzArguments(f *testing.F) {
	f.Add("home.example", "--no-dry-run\n--source\ningress\n--txt-prefix=$(PREFIX)$$")
	f.Add("a=b", "--provider")
	const credential = "hunter2-credential"
	env := migrate.Environment{"PREFIX": {Text: "p-"}}
	f.Fuzz(func(t *testing.T, filter, others string) {
		if strings.Contains(filter, "$") || strings.IndexAny(filter, "-@") == 0 || strings.Contains(others, credential) {
			return
		}
		for _, spelling := range [][]string{{"--domain-filter=" + filter}, {"--domain-filter", filter}} {
			words := slices.Concat([]string{"--rfc2136-tsig-secret", credential}, strings.Split(others, "\n"), spelling)
			given, err := readSettings(corev1.Container{Args: words}, env)
			if err != nil && strings.Contains(err.Error(), credential) {
				t.Errorf("%q: %v", words, err)
			}
			if filters := given["domain-filter"]; err == nil && (len(filters) == 0 || filters[len(filters)-1].Text != filter) {
				t.Errorf("%q gave the filters %+v", words, filters)
			}
		}
	})
}
