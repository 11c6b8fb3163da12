package cloudflare

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// A TXT mark covers whole types. Here it also lists digests of the values, so that like a comment it covers single rows.
const (
	valuesKey  = "values="
	digestSize = 4
)

func digest(kind record.Type, value string) string {
	sum := sha256.Sum256([]byte(string(kind) + " " + value))
	return hex.EncodeToString(sum[:digestSize])
}

// valuesWord returns the word of a TXT mark that lists the values of sets.
func valuesWord(sets record.Sets) string {
	var digests []string
	for _, set := range sets {
		for _, value := range set.Values {
			digests = append(digests, digest(set.Type, value))
		}
	}
	return valuesKey + strings.Join(digests, ",")
}

// listedValues holds the digests in a zone's TXT marks, by host.
type listedValues map[string][]string

func listValues(rows []row) listedValues {
	listed := listedValues{}
	for _, r := range rows {
		if r.Type != record.TXT || !txtmark.IsMarkName(dnsname.Fold(r.Name)) {
			continue
		}
		var host string
		var digests []string
		for word := range strings.FieldsSeq(r.value()) {
			if name, found := strings.CutPrefix(word, "name="); found {
				host = dnsname.Fold(name)
			} else if list, found := strings.CutPrefix(word, valuesKey); found {
				digests = strings.Split(list, ",")
			}
		}
		listed[host] = append(listed[host], digests...)
	}
	return listed
}

// omits reports whether the row's name has a mark that lists values, and not the row's.
func (l listedValues) omits(r row) bool {
	digests := l[dnsname.Fold(r.Name)]
	return len(digests) > 0 && !slices.Contains(digests, digest(r.Type, r.value()))
}
