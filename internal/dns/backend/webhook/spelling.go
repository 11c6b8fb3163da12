package webhook

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
)

// spelling has one bit for each point that the protocol leaves open, and on which providers differ.
type spelling int

const (
	usual spelling = 0
	// withoutDot leaves the final dot off an SRV record's target.
	withoutDot spelling = 1
	// withoutTTL is for devices that have a TTL only on addresses and aliases.
	withoutTTL spelling = 2
	// quotedText is for providers that take a TXT record as a zone file has it. The others make the quotes a part of the text.
	quotedText spelling = 4
	spellings  spelling = 8
)

func (s spelling) target(kind record.Type, value string) string {
	switch {
	case kind == record.TXT && (s&quotedText != 0 || needsQuotes(value)):
		return rdata.Quote(value)
	case kind == record.SRV && s&withoutDot == 0 && !strings.HasSuffix(value, "."):
		return value + "."
	}
	return value
}

// needsQuotes reports whether a text would be read back as another, or could end a line in a device's configuration.
func needsQuotes(text string) bool {
	return text == "" || text != strings.TrimSpace(text) || strings.ContainsFunc(text, unicode.IsControl) || rdata.Canonical(record.TXT, text) != text
}

// respell tries the other spellings of a change that has failed, and returns the last failure, or nil if one was taken.
// The usual one goes first again, so that a passing failure does not choose another.
func (w *writing) respell(ctx context.Context, change record.Write, failure error) error {
	var distinct [][]endpoint
	for how := range spellings {
		wanted := w.present.replacements(change, how)
		if !slices.ContainsFunc(distinct, func(earlier []endpoint) bool { return reflect.DeepEqual(earlier, wanted) }) {
			distinct = append(distinct, wanted)
		}
	}
	if len(distinct) == 1 {
		return failure
	}
	for _, wanted := range distinct {
		adjusted, err := w.adjusted(ctx, wanted)
		if err == nil && survives(change, adjusted) != nil {
			continue
		}
		if err == nil {
			err = w.write(ctx, w.edits(change, adjusted))
		}
		if failure = err; !batcher.IsRejection(err) && (err != nil || !w.present.garbles(change)) {
			break
		}
	}
	return failure
}

// garbles reports whether the provider lists another text than that of a change, as when it has split it at each space.
func (c *contents) garbles(change record.Write) bool {
	wanted, has := change.After.Records.Get(record.TXT)
	stored, exists := c.endpoints[key{change.Name(), record.TXT}]
	return has && exists && !slices.Equal(stored.values(), wanted.Values)
}
