package corefile_test

import (
	"strings"
	"testing"

	"github.com/coredns/corefile-migration/migration"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
)

// releasedSections is what clusters hold. The nested block is one that corefile-migration drops.
const releasedSections = `
# BEGIN portico zones v1: written from a ClusterDNS, do not edit
lab.example:53 {
    errors
    cache 30
    hosts /dev/null {
        192.0.2.9 nas.lab.example
        ttl 30
        fallthrough
        reload 0s
    }
    forward . /etc/resolv.conf {
        tls {
            nested
        }
    }
}
# END portico zones

# BEGIN portico revision v1: written from a ClusterDNS, do not edit
revision.portico.invalid:53 {
    hosts /dev/null {
        127.80.79.82 0123456789abcdef.revision.portico.invalid
        reload 0s
    }
}
# END portico revision
`

func TestCommentsAreRestoredAfterEveryMigration(t *testing.T) {
	const before, after = ".:53 {\n\thealth\n\tkubernetes cluster.local\n\tforward . /etc/resolv.conf\n}\n", "theirs.example {\n\twhoami\n}\n"
	for from := range migration.Versions {
		if migration.ValidUpMigration("1.6.0", from) != nil || from == "1.15.0" {
			continue
		}
		stripped, err := migration.Migrate(from, "1.15.0", before+releasedSections+after, true)
		want, wantErr := migration.Migrate(from, "1.15.0", before+after, true)
		if err != nil || wantErr != nil || strings.Contains(stripped, "nested") {
			t.Fatal(from, err, wantErr, stripped)
		}
		marked := corefile.WithComments(stripped, corefile.Context{}, nil, before+releasedSections)
		_, revision := corefile.SplitRevision(marked)
		if rest, err := corefile.WithZones(marked, ""); err != nil || rest != want || revision != "0123456789abcdef" {
			t.Fatalf("from %s: got the revision %q, %v, and without the sections\n%s", from, revision, err, rest)
		}
	}
}

func TestZonesPassThePreflightCheckOfKubeadm(t *testing.T) {
	hosts := map[string][]string{"nas.lab.example": {"192.0.2.9", "fd00::9", "::1", "2001:db8::", "2001:db8::9", "fd00::1:9", "2001:db8:1::"}}
	blocks, err := corefile.BaseOf("", corefile.Context{}).Zones([]corefile.Zone{{Name: "lab.example", Forward: []string{"fd00::53"}, Hosts: hosts}})
	_, revision, _ := strings.Cut(releasedSections, "revision.portico")
	notices, migrationErr := migration.Unsupported("1.14.7", "1.15.0", blocks+"revision.portico"+revision)
	if err != nil || migrationErr != nil || len(notices) > 0 {
		t.Errorf("got %v, %v and %v for\n%s", err, migrationErr, notices, blocks)
	}
}

func TestAZoneKeepsTheACLThatCoveredIt(t *testing.T) {
	base := corefile.BaseOf(".:53 {\n  acl {\n    block net 10.9.0.0/16\n  }\n  forward . 192.0.2.53\n}\n", corefile.Context{})
	blocks, err := base.Zones([]corefile.Zone{{Name: "corp.example", Forward: []string{"192.0.2.54"}}})
	if err != nil || !strings.Contains(blocks, "    acl {\n        block net 10.9.0.0/16\n    }\n") {
		t.Errorf("got %v and\n%s", err, blocks)
	}
}
