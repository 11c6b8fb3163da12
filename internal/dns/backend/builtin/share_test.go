package builtin

import (
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

func text(size int) string { return "TXT " + strings.Repeat("x", size) }

// changesIn gives names the same records, for an object in a namespace.
func changesIn(lan *dnsdriver.Driver, namespace, records string, names ...string) (changes []record.Write) {
	for _, name := range names {
		change := lan.Change(name, records)
		change.After.Mark.Holders = []object.Ref{{Kind: object.Ingress, Namespace: namespace, Name: "app"}}
		changes = append(changes, change)
	}
	return changes
}

func TestTenantsThatAimAtOneShardLeaveRoomInIt(t *testing.T) {
	r := newReplica(t)
	lan := r.target("lan", zone)
	names := neighbours(300)
	for i, tenant := range []struct {
		namespace string
		fit       int
	}{{"first", 49}, {"second", 24}, {"third", 12}} {
		if refusals := lan.Try(changesIn(lan, tenant.namespace, text(10_000), names[100*i:100*i+100]...)...); 100-len(refusals) != tenant.fit {
			t.Errorf("%d names of %s were stored, want %d", 100-len(refusals), tenant.namespace, tenant.fit)
		}
	}
	lan.WantRefused(changesIn(lan, "first", "A 192.0.2.1", names[99])[0], "the namespace first has used its share")
	lan.Set(app, "A 192.0.2.1")
	r.wantAddress(app, "192.0.2.1")
	lan.WantSettled()
}

func TestANamespaceAtItsShareCanStillChangeItsNames(t *testing.T) {
	r := newReplica(t)
	lan := r.target("lan", zone)
	names := neighbours(51)
	lan.Apply(changesIn(lan, "tenant", text(9_800), names[:50]...)...)
	newName := changesIn(lan, "tenant", text(9_800), names[50])[0]
	lan.WantRefused(newName, "50%")
	lan.Apply(newName, lan.Change(names[0]))

	if refusals := lan.Try(changesIn(lan, "tenant", text(59_000), names[1:]...)...); len(refusals) != 48 {
		t.Errorf("got %d refusals, want 48", len(refusals))
	}
	for _, doc := range r.store.puts {
		if len(doc.Data) > state.MaxDocumentSize*heldNameShare/100 {
			t.Errorf("%s has %d bytes", doc.Name, len(doc.Data))
		}
	}
}

func TestOneNamespaceHasRoomForItsPartOf100000Names(t *testing.T) {
	lan := newReplica(t).target("lan", zone)
	lan.Apply(changesIn(lan, "a-namespace-with-a-long-name", "AAAA 2001:db8:1234:5678::1", neighbours(100_000/shardCount*5/4)...)...)
}

func TestCopiesOfWildcardsLeaveRoomForClusterScopedObjects(t *testing.T) {
	lan := newReplica(t).target("lan", zone)
	names := neighbours(61)
	changes := changesIn(lan, "", text(10_000), names...)
	for i := range changes {
		changes[i].After.Mark.Holders = []object.Ref{{Kind: object.DNSTarget, Name: "lan"}}
	}
	if len(lan.Try(changes[:60]...)) == 0 {
		t.Fatal("the copies are within their share")
	}
	changes[60].After.Mark.Holders = []object.Ref{{Kind: object.IngressController, Name: "edge"}}
	lan.Apply(changes[60])
}
