package controller

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/state/configmaps"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

// settled is long enough for a save and its status, and shorter than deleteAfter.
const settled = 10 * time.Second

// firewall answers as the PHP program does, for one package. The integration tests run the real one.
type firewall struct {
	mutex sync.Mutex
	items []item.Stored
	saves int
	// waiting is set while an edit is pending. A save is counted all the same, though the program would refuse it.
	waiting string
}

var programInput = regexp.MustCompile(`portico_run\(&#39;([^&]+)&#39;\);\s*(&#xA;)?</string>`)

func (f *firewall) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // A short body has no input, and gets the version.
	value := "<struct><member><name>firmware</name><value><struct><member><name>version</name>" +
		"<value><string>2.7.2</string></value></member></struct></value></member></struct>"
	if input := programInput.FindSubmatch(body); input != nil {
		output, err := f.run(string(input[1]))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		value = "<string>" + base64.StdEncoding.EncodeToString(output) + "</string>"
	}
	fmt.Fprintf(w, "<methodResponse><params><param><value>%s</value></param></params></methodResponse>", value)
}

func (f *firewall) run(input string) ([]byte, error) {
	var asked request
	if err := json.NewDecoder(base64.NewDecoder(base64.StdEncoding, strings.NewReader(input))).Decode(&asked); err != nil {
		return nil, err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	conflict := asked.Digest != "" && asked.Digest != fmt.Sprint(f.saves)
	if asked.Save && !conflict {
		f.saves++
		for _, group := range asked.Groups {
			for _, change := range group.Changes {
				f.apply(change)
			}
		}
	}
	return json.Marshal(map[string]reply{"output": {State: state{Digest: fmt.Sprint(f.saves), Items: f.items, Waiting: f.waiting}, Conflict: conflict}})
}

func (f *firewall) apply(edit change) {
	key, row := item.Key{Kind: edit.Kind, Name: edit.Name}, item.Row{}
	if i := slices.IndexFunc(f.items, func(stored item.Stored) bool { return stored.Key == key }); i >= 0 {
		row = f.items[i].Row
		f.items = slices.Delete(f.items, i, i+1)
	}
	if !edit.Remove {
		maps.Copy(row, edit.Fields)
		f.items = append(f.items, item.Stored{Key: key, Row: row})
	}
}

func (f *firewall) setWaiting(why string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.waiting = why
}

func (f *firewall) saveCount() int {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.saves
}

// rig is the router part with one firewall. A call to any host but "fw" hangs until the end of the test.
type rig struct {
	*parttest.Cluster

	t        testing.TB
	firewall *firewall
	options  Options
}

func newRig(t testing.TB) *rig {
	r := &rig{Cluster: parttest.New(t), t: t, firewall: &firewall{items: []item.Stored{{Key: item.Key{Kind: item.Neighbor, Name: "metallb"}}}}}
	r.options.Limiters = remote.NewLimiters(configmaps.Logins(r.Env.Store))
	r.options.Limiters.Transport = appliance.InProcess{Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Hostname() == "fw" {
			r.firewall.ServeHTTP(w, request)
		} else {
			<-t.Context().Done()
		}
	})}
	r.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: fw, namespace: portico-system}, data: {password: c2VjcmV0}}`)
	return r
}

func (r *rig) run() {
	r.Go(func(ctx context.Context) { Run(ctx, r.Env, r.options) })
}

// putRouter applies a Router whose host is its name. spec holds further fields.
func (r *rig) putRouter(name, spec string) {
	r.Apply(fmt.Sprintf(`{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: %s},
  spec: {pfsense: {url: "https://%[1]s", secretRef: {name: fw}}, %s}}`, name, spec))
}

// wantItems lets time pass, and then demands the names of the firewall's items, but for its peer group.
func (r *rig) wantItems(after time.Duration, want string) {
	r.t.Helper()
	parttest.Advance(after)
	r.firewall.mutex.Lock()
	defer r.firewall.mutex.Unlock()
	var names []string
	for _, stored := range r.firewall.items {
		if stored.Name != "metallb" {
			names = append(names, stored.Name)
		}
	}
	slices.Sort(names)
	if got := strings.Join(names, " "); got != want {
		r.t.Fatalf("the firewall has %q, want %q", got, want)
	}
}

func routerNamed(name string) *v1alpha1.Router {
	return &v1alpha1.Router{ObjectMeta: metav1.ObjectMeta{Name: name}}
}
