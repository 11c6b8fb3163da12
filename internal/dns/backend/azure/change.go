package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/backend/hosted"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

// Change gets one edit, since Azure has no transactions.
func (c *client) Change(ctx context.Context, zone backend.HostedZone, edits []hosted.Edit[native]) ([]hosted.RecordSet[native], error) {
	edit := edits[0]
	name := cmp.Or(strings.TrimSuffix(strings.TrimSuffix(edit.Name, zone.Name), "."), apex)
	set := setCalls{client: c, zone: zone.Name, path: c.zonePath(zone) + string(edit.New.Type) + "/" + url.PathEscape(name)}
	var old native
	if len(edit.Old) > 0 {
		old = edit.Old[0].Native
	} else if edit.Name == c.vacated {
		old.metadata = c.orphaned
	}
	switch {
	case edit.Keeps():
		return edit.Old, set.check(ctx, old.etag)
	case edit.Deletes():
		if edit.Name != c.vacated {
			c.vacated, c.orphaned = edit.Name, map[string]string{}
		}
		maps.Copy(c.orphaned, old.metadata)
		return nil, set.remove(ctx, old.etag)
	}
	body, err := c.encode(edit.Name, edit.New, old.metadata)
	if err != nil {
		return nil, batcher.Rejection{Cause: err}
	}
	put := call{method: http.MethodPut, path: set.path, condition: "If-Match", etag: old.etag, body: body}
	if old.etag == "" {
		put.condition, put.etag = "If-None-Match", "*"
	}
	reply, err := c.send(ctx, put)
	if err != nil {
		return nil, err
	}
	stored, err := set.setIn(reply)
	return []hosted.RecordSet[native]{stored.decode(zone.Name)}, err
}

// setCalls are the calls about one record set.
type setCalls struct {
	*client

	zone, path string
}

func (s setCalls) purpose() string { return "edit the records of " + s.zone }

func (s setCalls) setIn(reply remote.Reply) (set recordSet, err error) {
	if reply.Status/100 != 2 || json.Unmarshal(reply.Body, &set) != nil || !set.complete() {
		return recordSet{}, s.failure(reply, s.purpose())
	}
	return set, nil
}

// check demands that the set has this etag, or with none that it does not exist.
func (s setCalls) check(ctx context.Context, etag string) error {
	reply, err := s.send(ctx, call{method: http.MethodGet, path: s.path})
	if err != nil || (etag == "" && reply.Status == http.StatusNotFound && complaintIn(reply).Code != "") {
		return err
	}
	set, err := s.setIn(reply)
	if err == nil && set.Etag != etag {
		return batcher.Rejection{Cause: backend.ErrChanged}
	}
	return err
}

// remove looks afterwards: an empty reply shows little, and a record that outlived its mark would be nobody's.
func (s setCalls) remove(ctx context.Context, etag string) error {
	reply, err := s.send(ctx, call{method: http.MethodDelete, path: s.path, condition: "If-Match", etag: etag})
	if err != nil {
		return err
	}
	if reply.Status/100 != 2 {
		return s.failure(reply, s.purpose())
	}
	err = s.check(ctx, "")
	if batcher.IsRejection(err) { // That would say that nothing was written.
		return fault.New(fault.WriteFailed, "cannot tell that a record set of %s was deleted: %s; Portico reads again", s.zone, err)
	}
	return err
}
