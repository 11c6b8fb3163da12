package pulumi_test

import (
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// corefile has what YAML, a template or a shell would each take for its own.
const corefile = `# --- "quoted": 'text' & <more> \n
.:53 {
    template IN A lab.example {
        answer "{{ .Name }} 60 IN A {$LAB_ADDRESS}"
    }

    reload
}
`

func TestClusterDNS(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	s.declare(`
resources:
  inline:
    type: portico:ClusterDNS
    properties:
      waitForReady: false
      spec:
        zones: [{name: lan.example, hosts: {nas.lan.example: [192.0.2.9, 192.0.2.10]}}]
        corefile: |
          ` + strings.ReplaceAll(corefile, "\n", "\n          ") + `
  file:
    type: portico:ClusterDNS
    properties:
      waitForReady: false
      spec:
        configMap: {name: other}
        corefile: {fn::readFile: ./Corefile}
`)
	s.initialise()
	saved := "\ufeff" + strings.NewReplacer("\n", " \r\n", "    ", "\t").Replace(corefile) + "# café"
	s.write("Corefile", saved)
	s.pulumi(up...)
	inline := get[v1alpha1.ClusterDNS](s, "", "inline").Spec
	s.want("the Corefile in the program", inline.Corefile, corefile)
	s.want("the hosts", inline.Zones[0].Hosts, map[string][]string{"nas.lan.example": {"192.0.2.9", "192.0.2.10"}})
	s.want("the Corefile as Windows saved it", get[v1alpha1.ClusterDNS](s, "", "file").Spec.Corefile, saved)
	s.pulumi(unchanged...)

	s.write("Corefile", saved+"\n")
	s.plans("update file spec.corefile:update")
	s.pulumi(up...)
	s.want("the Corefile with one more byte", get[v1alpha1.ClusterDNS](s, "", "file").Spec.Corefile, saved+"\n")
	s.pulumi(destroy...)
	s.absent(&v1alpha1.ClusterDNS{}, "", "file")
}
