//go:build integration

package router_test

import (
	"cmp"
	"os"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/remote"
	pfsenseapi "github.com/portico-k8s/portico/internal/remote/pfsense"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

type packageRequest struct {
	Package item.Package   `json:"package"`
	Digest  string         `json:"digest"`
	Groups  []packageGroup `json:"groups"`
	Save    bool           `json:"save"`
	Reload  bool           `json:"reload"`
}

type packageGroup struct {
	Changes []packageChange `json:"changes"`
}

type packageChange struct {
	Kind    item.Kind `json:"kind"`
	Name    string    `json:"name"`
	Index   int       `json:"index"`
	Fields  item.Row  `json:"fields"`
	Remove  bool      `json:"remove"`
	Listens bool      `json:"listens"`
	UsedAs  string    `json:"usedAs"`
}

type packageReply struct {
	State struct {
		Digest, Repair, Outage, Waiting string
		Items                           []item.Stored
	}
	Conflict   bool
	Rejections []struct{ Cause string }
}

// rowOf takes fields and their texts in turn.
func rowOf(texts ...string) item.Row {
	row := item.Row{}
	for i := 0; i < len(texts); i += 2 {
		row.Set(texts[i], texts[i+1])
	}
	return row
}

func withTable(row item.Row, table string, texts ...string) item.Row {
	row.Append(table, rowOf(texts...))
	return row
}

// change removes a row if it has no fields.
func change(kind item.Kind, index int, fields item.Row) packageChange {
	return packageChange{Kind: kind, Name: cmp.Or(fields.Text("name"), fields.Text("peer")), Index: index, Fields: fields, Remove: fields == nil}
}

// caller runs the router part's program on one firewall.
type caller struct {
	client *pfsenseapi.Client
	// digests are all that the replies have had, in order.
	digests []string
}

func newCaller(t *testing.T, endpoint remote.Endpoint, model *pfsense.Model) *caller {
	limiters := remote.NewLimiters(state.Folder(t.TempDir()))
	if limiters.SaveInterval = 0; model != nil {
		limiters.Transport = appliance.InProcess{Handler: model}
	}
	client, err := pfsenseapi.NewClient(endpoint, limiters)
	program.Must(t, err)
	return &caller{client: client, digests: []string{""}}
}

// call sends the digest of so many replies ago, or with 0 none. It returns the reply with the digest replaced by whether it is new.
func (c *caller) call(t *testing.T, request packageRequest, ago int) packageReply {
	var sources []string
	for _, name := range []string{"main", "haproxy", "frr"} {
		text, err := os.ReadFile("../../../internal/router/controller/php/" + name + ".php")
		program.Must(t, err)
		sources = append(sources, string(text))
	}
	if ago > 0 {
		request.Digest = c.digests[len(c.digests)-ago]
	}
	reply, err := pfsenseapi.NewProgram[packageRequest, packageReply](sources...).Run(t.Context(), c.client, remote.MaySave, request)
	program.Must(t, err)
	isNew := reply.State.Digest != c.digests[len(c.digests)-1]
	c.digests, reply.State.Digest = append(c.digests, reply.State.Digest), map[bool]string{true: "new", false: "the same"}[isNew]
	return *reply
}

func TestTheModelAnswersAsTheProgramDoes(t *testing.T) {
	t.Parallel()
	firewall, model := pfsense.Start(t, pfsense.Options{}), &pfsense.Model{}
	firewall.InstallHAProxy()
	firewall.InstallFRR()
	withPHP := newCaller(t, remote.Endpoint{URL: firewall.URL, Password: firewall.Password, CA: firewall.CA}, nil)
	withModel := newCaller(t, remote.Endpoint{URL: "https://firewall.invalid", Password: "any"}, model)
	compare := func(step string, of item.Package, ago int, save bool, changes ...packageChange) packageReply {
		t.Helper()
		request := packageRequest{Package: of, Save: save, Reload: true}
		for _, one := range changes {
			request.Groups = append(request.Groups, packageGroup{[]packageChange{one}})
		}
		want, got := withPHP.call(t, request, ago), withModel.call(t, request, ago)
		if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("%s: the program (-) and the model (+):\n%s", step, diff)
		}
		return want
	}
	backend := func(index int, name, address string) packageChange {
		return change(item.Backend, index, withTable(rowOf("name", name), "ha_servers", "name", "one", "status", "active", "address", address, "port", "80"))
	}
	primary := withTable(rowOf("name", "lan", "status", "active", "type", "http"), "a_extaddr", "extaddr", "lan_ipv4", "extaddr_port", "80")
	shared := rowOf("name", "shop", "status", "active", "secondary", "yes", "primary_frontend", "lan", "descr", "note")

	compare("read", item.HAProxy, 0, false)
	compare("check", item.HAProxy, 1, false, backend(-1, "red", "192.0.2.1"))
	compare("create", item.HAProxy, 1, true, backend(-1, "red", "192.0.2.1"), change(item.Frontend, -1, primary),
		backend(-1, "green", "192.0.2.2"), change(item.Frontend, -1, shared), backend(-1, "blue", "192.0.2.3"))
	if !compare("outdated", item.HAProxy, 2, true, change(item.Backend, 0, nil)).Conflict {
		t.Error("an outdated digest was taken")
	}
	compare("remove, update and clear", item.HAProxy, 1, true,
		change(item.Backend, 0, nil), backend(1, "green", "192.0.2.4"), change(item.Frontend, 1, rowOf("descr", "")))

	firewall.AddItems(pfsense.Backends, handBackend("hand", "192.0.2.5"))
	model.Edit(item.Key{Kind: item.Backend, Name: "hand"}, backend(-1, "hand", "192.0.2.5").Fields)
	compare("after a hand", item.HAProxy, 1, true, change(item.Backend, 0, nil))
	firewall.SaveItems(pfsense.Backends)
	model.SetWaiting(withPHP.call(t, packageRequest{Package: item.HAProxy}, 0).State.Waiting)
	compare("check while an edit is pending", item.HAProxy, 1, false, change(item.Backend, 0, nil))
	if !compare("save while an edit is pending", item.HAProxy, 1, true, change(item.Backend, 0, nil)).Conflict {
		t.Error("it saved over a pending edit")
	}
	model.SetWaiting("")

	compare("read neighbours", item.FRR, 0, false)
	compare("create neighbours", item.FRR, 1, true, change(item.Neighbor, -1, rowOf("peer", "metallb", "asnum", "64501")),
		change(item.Neighbor, -1, rowOf("peer", "192.0.2.21", "peergroup", "metallb")),
		change(item.Neighbor, -1, rowOf("peer", "192.0.2.22", "peergroup", "metallb")))
	compare("outdated neighbours", item.FRR, 2, true, change(item.Neighbor, 0, nil))
	compare("change neighbours", item.FRR, 1, true, change(item.Neighbor, 1, nil), change(item.Neighbor, 2, rowOf("descr", "note")))
}
