package doctor

import "testing"

func TestAGivenNamespaceIsTheOperatorsUnlessShownOtherwise(t *testing.T) {
	unseen := listing[operator]{err: errForbidden}
	for name, test := range map[string]struct {
		operators Operators
		want      string
	}{
		"Deployments are forbidden": {Operators{found: unseen}, "given"},
		"a user of one namespace":   {Operators{found: unseen, confined: true}, "portico-system"},
		"there is no operator":      {Operators{}, "portico-system"},
		"it is elsewhere":           {Operators{found: listing[operator]{items: []operator{{namespace: "infra"}}}}, "infra"},
	} {
		if got := test.operators.Namespace("given", false); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
