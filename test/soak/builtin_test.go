//go:build soak

package soak

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/soak/model"
)

// document follows the format in docs/reference/dns-formats.md.
type document struct {
	Version int                   `json:"version"`
	Serial  int64                 `json:"serial"`
	Names   map[string]storedName `json:"names"`
}

type storedName struct {
	Mark    string      `json:"mark,omitempty"`
	Records []storedSet `json:"records"`
}

type storedSet struct {
	Type   string   `json:"type"`
	Values []string `json:"values"`
	TTL    int      `json:"ttl"`
}

const documentKey = "data.json"

var recordsLabel = map[string]string{"portico.dev/state": "records"}

// isForDocuments reports whether a request to the API server is for the ConfigMaps that hold the records, and so goes through the tap.
func isForDocuments(r *http.Request, body []byte) bool {
	listed := strings.HasSuffix(r.FormValue("labelSelector"), "=records") && r.FormValue("watch") == ""
	return listed || (strings.Contains(r.URL.Path, "/configmaps") && bytes.Contains(body, []byte("portico-records-")))
}

func startBuiltin(b *backend) harness.Backend {
	b.builtin = b
	b.address, b.complaint, b.read = b.DNS, "internal error", b.readDocuments
	put := func(name storedName, address string) storedName {
		name.Records = []storedSet{{Type: "A", Values: []string{address}, TTL: 60}}
		return name
	}
	b.add = func(host, address, mark string) {
		b.editDocument(host, func(names map[string]storedName) { names[host] = put(storedName{Mark: mark}, address) })
	}
	b.change = func(host, _, to string) {
		b.editDocument(host, func(names map[string]storedName) { names[host] = put(names[host], to) })
	}
	b.remove = func(host, _, _ string) {
		b.editDocument(host, func(names map[string]storedName) { delete(names, host) })
	}
	return harness.Builtin
}

func (s *soak) readDocuments() (records []model.Record, err error) {
	var list corev1.ConfigMapList
	if !s.admin(func(c client.Client) error {
		return c.List(s.ctx, &list, client.InNamespace(cluster.Namespace), client.MatchingLabels(recordsLabel))
	}) {
		return nil, s.ctx.Err()
	}
	for _, configMap := range list.Items {
		if records, err = appendDocument(records, []byte(configMap.Data[documentKey])); err != nil {
			return nil, fmt.Errorf("%s: %w", configMap.Name, err)
		}
	}
	return records, nil
}

func appendDocument(records []model.Record, text []byte) ([]model.Record, error) {
	var stored document
	err := json.Unmarshal(text, &stored)
	for host, name := range stored.Names {
		for _, set := range name.Records {
			for _, value := range set.Values {
				records = append(records, valueRecord(host, set.Type, value, fmt.Sprint(set.TTL, " ", name.Mark)))
			}
		}
	}
	return records, err
}

func (s *soak) editDocument(host string, edit func(names map[string]storedName)) {
	s.admin(func(c client.Client) error {
		configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
			Namespace: cluster.Namespace, Name: fmt.Sprintf("portico-records-names-%02x", model.Document(host)), Labels: recordsLabel,
		}}
		_, err := controllerutil.CreateOrUpdate(s.ctx, c, configMap, func() error {
			stored := document{Version: 1, Names: map[string]storedName{}}
			if text, found := configMap.Data[documentKey]; found {
				if err := json.Unmarshal([]byte(text), &stored); err != nil {
					return err
				}
			}
			stored.Serial++
			edit(stored.Names)
			text, err := json.Marshal(stored)
			configMap.Data = map[string]string{documentKey: string(text)}
			return err
		})
		return err
	})
}
