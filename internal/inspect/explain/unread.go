package explain

import (
	"fmt"
	"slices"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// seesUnread says what the files leave open about who claims the host. Even if that is waived, it keeps a host from being unclaimed.
func (t *trace) seesUnread(link *Link) {
	unread, waived := t.snapshot.Unread()
	covering := slices.Collect(dnsname.Covering(t.Host))
	for _, one := range unread {
		if slices.ContainsFunc(one.Hosts, func(host string) bool { return slices.Contains(covering, dnsname.Fold(host)) }) {
			link.say(Unknown, "inferred: the values of %s give this host; render it with: %s", one.What, one.Supply)
		}
	}
	if len(unread) > 0 && (!waived || t.claimed == nil) {
		link.sees("all that the files ask for", fmt.Errorf("not read: %d, which `portico doctor` lists", len(unread)))
	}
}

// doubt takes back the findings that rest on a value which the files leave unknown.
func (t *trace) doubt(links []*Link) {
	for _, link := range links {
		count := len(link.Findings)
		link.Findings = slices.DeleteFunc(link.Findings, func(finding doctor.Finding) bool {
			ref, _ := object.ParseRef(finding.Object) // A finding need not have an object.
			return t.snapshot.RestsOnUnknown(ref, finding)
		})
		if count > 0 && len(link.Findings) == 0 {
			link.State, link.Unseen = Unknown, append(link.Unseen, "a value that is not set, is encrypted or was not built")
		}
	}
}
