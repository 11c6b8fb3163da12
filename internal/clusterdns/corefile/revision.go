package corefile

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/miekg/dns"
)

// CoreDNS's reload metrics name a file that it rejected just as one that it serves. So each file carries a record
// that names its revision, and a pod is asked for that.
const (
	revisionZone    = "revision.portico.invalid."
	revisionAddress = "127.80.79.82"
)

var (
	revisionLabel  = regexp.MustCompile(`^[a-z0-9-]{1,63}$`)
	revisionRecord = regexp.MustCompile(`([a-z0-9-]+)\.revision\.portico\.invalid\b`)
)

// RevisionOf names a text.
func RevisionOf(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// WithRevision returns the text followed by a block that answers RevisionQuery, in place of any that it had. If the
// text has a fault of syntax, the error is that Finding.
func (b Base) WithRevision(text, revision string) (string, error) {
	if !revisionLabel.MatchString(revision) {
		return "", fmt.Errorf("the revision %s is not a DNS label in lower case", quote(revision))
	}
	text, _, err := revisionSection.remove(text)
	if err != nil {
		return "", err
	}
	zone := strings.TrimSuffix(revisionZone, ".")
	return revisionSection.put(text, b.block(zone, hostsLines([]string{revisionAddress + " " + revision + "." + zone})))
}

// SplitRevision undoes WithRevision. A file without an intact revision block is returned whole.
func SplitRevision(file string) (text, revision string) {
	text, body, err := revisionSection.remove(file)
	record := revisionRecord.FindStringSubmatch(body)
	if err != nil || record == nil {
		return file, ""
	}
	return text, record[1]
}

// RevisionQuery asks a pod whether it serves that revision. The answer is for ServesRevision.
func RevisionQuery(revision string) *dns.Msg {
	query := new(dns.Msg).SetQuestion(revision+"."+revisionZone, dns.TypeA)
	query.RecursionDesired = false
	return query
}

// ServesRevision reports whether the reply comes from that revision's block.
func ServesRevision(reply *dns.Msg, revision string) bool {
	// A pod with no revision block forwards the query, perhaps to a server that has an address for every name.
	return reply != nil && reply.Rcode == dns.RcodeSuccess && reply.Authoritative && slices.ContainsFunc(reply.Answer, func(rr dns.RR) bool {
		a, isA := rr.(*dns.A)
		return isA && a.Hdr.Name == revision+"."+revisionZone && a.A.String() == revisionAddress
	})
}
