//go:build integration

package fromkpc

import (
	"encoding/json"
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestConvertedRegexesAdmitWhatPHPDoes(t *testing.T) {
	patterns := []string{
		`/.*/`, `//`, `/\.example\.com$$/`, ` /\.EXAMPLE\.com$/i `, `/\.EXAMPLE\.com$/`, `#^(app|www)\.example\.(com|org)$#`, `~example~A`, `/app|www/A`,
		`{^[a-z]{3}\.example\.com\Z}`, `(^(app)\.)`, `/^[^\/]+\.org$/Dsmu`, `/^(?P<host>\w+)\.example\.com\z/`, `/^[[:alpha:]]+\d\./U`,
		`/a\$$/`, `/org$$|^app/`, `/^[\w.-]+\.org$/`, `/^[\w\-.]+$/`, `/^[\w-]+\.com/`, `/[$*^?]|\^*org/`,
	}
	// RE2 would take these.
	invalid := []string{`/^*.example.com$/`, `/com$$?/`, `/\b+app/`, `/^{2}app/`, `/^[\w-.]+$/`, `/[[:alpha:]-.]/`, `/[:alpha:]/`}
	patterns = append(patterns, invalid...)
	hosts := []string{
		"", "example.com", "app.example.com", "www.example.org", "my.www.example.com", "app1.example.com",
		"app.example.com.evil.test", "badexample.com",
	}
	input, err := json.Marshal([][]string{patterns, hosts})
	if err != nil {
		t.Fatal(err)
	}
	output, err := exec.CommandContext(t.Context(), program.Find(t, "php", "php-cli"), "-r",
		`[$patterns, $hosts] = json_decode($argv[1]);
		echo json_encode(array_map(fn ($p) => array_values(@preg_grep($p, $hosts) ?: []), $patterns));`, string(input)).Output()
	var admitted [][]string
	if err != nil || json.Unmarshal(output, &admitted) != nil {
		t.Fatalf("php: %v: %s", err, output)
	}
	for i, pattern := range patterns {
		expression, err := fromPCRE(pattern)
		if (err != nil) != slices.Contains(invalid, pattern) {
			t.Errorf("%s: the error is %v", pattern, err)
		}
		got := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return err != nil || !regexp.MustCompile(expression).MatchString(host) })
		if !slices.Equal(got, admitted[i]) {
			t.Errorf("%s became %s, which admits %q; PHP admits %q", pattern, expression, got, admitted[i])
		}
	}
}
