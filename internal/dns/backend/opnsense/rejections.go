package opnsense

import (
	"errors"
	"maps"
	"time"

	"github.com/portico-k8s/portico/internal/dns/record"
	opnsenseapi "github.com/portico-k8s/portico/internal/remote/opnsense"
)

// rejectionLife is how long a rejected change is not sent again. Each try costs the history two saves, for the pending row.
const rejectionLife = 24 * time.Hour

// rejections holds, by name, the changes that the firewall's validation turned down.
type rejections map[string]rejection

type rejection struct {
	after record.Entry
	cause error
	until time.Time
}

func isRejection(err error) bool {
	_, rejected := errors.AsType[*opnsenseapi.Rejection](err)
	return rejected
}

func (r rejections) note(change record.Write, cause error) {
	if isRejection(cause) {
		maps.DeleteFunc(r, func(_ string, old rejection) bool { return time.Now().After(old.until) })
		r[change.Name()] = rejection{after: change.After, cause: cause, until: time.Now().Add(rejectionLife)}
	}
}

// recall returns the cause if the same change was rejected before.
func (r rejections) recall(change record.Write) error {
	if known := r[change.Name()]; time.Now().Before(known.until) && record.SameContent(known.after, change.After) {
		return known.cause
	}
	return nil
}
