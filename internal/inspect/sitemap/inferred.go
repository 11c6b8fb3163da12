package sitemap

import (
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/manifest"
)

// inferred returns an entry for each host that the values of an unrendered chart give.
func (b *builder) inferred(unread []*manifest.Unread) (entries []Entry) {
	verdict := topology.Verdict{
		Exposure: topology.Unknown, Reason: "it is inferred from the values of a chart that was not rendered", Addresses: []string{}, SourceRanges: []string{},
	}
	for _, one := range unread {
		for _, host := range one.Hosts {
			entry := b.entry(topology.Way{Claim: &topology.Claim{}, Verdict: verdict})
			entry.Name, entry.Object, entry.Inferred = dnsname.Fold(host), one.What, true
			entries = append(entries, entry)
		}
	}
	return entries
}
