package route53

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/fixtures/route53"
)

const (
	alb = "k8s-web-1.eu-west-1.elb.amazonaws.com"
	nlb = "k8s-db-2.elb.us-east-1.amazonaws.com"
)

func host(label string) string { return label + "." + dnsdriver.Zone }

// open gives a key and a transport, so that nothing looks for credentials or leaves the process. Drop the key only after useIRSA.
func open(t *testing.T, server *route53.Server, edits ...func(*Config)) backend.Backend {
	t.Helper()
	config := Config{Region: "us-east-1", Endpoint: server.URL, AccessKeyID: server.AccessKeyID, SecretAccessKey: server.SecretAccessKey}
	for _, edit := range edits {
		edit(&config)
	}
	opened, err := config.Open(backend.Env{Transport: server}, backend.Scope{Target: dnsdriver.Mark.Target, Domains: []string{dnsdriver.Zone}})
	program.Must(t, err)
	return opened
}

// aliased makes the CNAME of a change alias records.
func aliased(change record.Write) record.Write {
	for i, set := range change.After.Records {
		if set.Type == record.CNAME {
			change.After.Records[i].AliasRecord, change.After.Records[i].TTL = true, 0
		}
	}
	return change
}

// wantAliases takes each alias record of a name as "type zone host evaluateTargetHealth".
func wantAliases(t *testing.T, server *route53.Server, name string, want ...string) {
	t.Helper()
	var got []string
	for _, set := range server.At(name) {
		if alias := set.Alias; alias != nil {
			got = append(got, fmt.Sprint(set.Type, " ", alias.HostedZoneID, " ", strings.TrimSuffix(alias.DNSName, "."), " ", alias.EvaluateTargetHealth))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s has the alias records %q, want %q", name, got, want)
	}
}
