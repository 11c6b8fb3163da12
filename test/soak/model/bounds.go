package model

import (
	"crypto/sha256"
	"fmt"
)

// These are from docs/limits.md.
const (
	mostRecords   = 100_000
	documents     = 64
	documentBytes = 1_000_000
	largestShare  = documentBytes * 60 / 100
)

// Document returns the number of the one in which the built-in server stores a host.
func Document(host string) byte { return sha256.Sum256([]byte(host))[0] % documents }

func (z *Zone) oversized(g gain) *Violation {
	if g.claim.Records > mostRecords {
		return g.breaks(Oversized, fmt.Sprintf("that has %d records", g.claim.Records))
	}
	return nil
}

// shares counts only the values, which take less room than their names do.
func (z *Zone) shares(write Write) *Violation {
	used := map[string]int{}
	for _, r := range write.After {
		if claim := z.claims[r.Value()]; claim != nil && z.Builtin {
			share := fmt.Sprint(claim.Namespace, " in the document ", Document(r.Host))
			if used[share] += len(r.Value()); used[share] > largestShare {
				return &Violation{Shares, r.Host, fmt.Sprintf("brings %s to %d bytes", share, used[share])}
			}
		}
	}
	return nil
}
