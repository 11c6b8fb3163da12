package stored

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"testing"

	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// recordedSite stands in files.json for the folder of the manifests.
const recordedSite = "/srv/site"

func writeSite(t *testing.T, site, manifests string) {
	claims, err := os.ReadFile("testdata/claims.yaml")
	program.Must(t, err)
	program.Must(t, os.WriteFile(filepath.Join(site, "site.yaml"), append(claims, manifests...), 0o600))
}

// element is a part of pfSense's config.xml.
type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

func (e element) row() item.Row {
	row := item.Row{}
	for _, field := range e.Children {
		if len(field.Children) == 0 {
			row.Set(field.XMLName.Local, field.Text)
		}
		for _, inner := range field.Children {
			row.Append(field.XMLName.Local, inner.row())
		}
	}
	return row
}

// itemsIn returns the frontends, backends and neighbours of a config.xml.
func itemsIn(t *testing.T, sample []byte) map[item.Key]item.Row {
	var config struct {
		Frontends []element `xml:"installedpackages>haproxy>ha_backends>item"`
		Backends  []element `xml:"installedpackages>haproxy>ha_pools>item"`
		Neighbors []element `xml:"installedpackages>frrbgpneighbors>config"`
	}
	program.Must(t, xml.Unmarshal(sample, &config))
	items := map[item.Key]item.Row{}
	for kind, list := range map[item.Kind][]element{item.Frontend: config.Frontends, item.Backend: config.Backends, item.Neighbor: config.Neighbors} {
		for _, one := range list {
			row := one.row()
			items[item.Key{Kind: kind, Name: row.Text("name") + row.Text("peer")}] = row
		}
	}
	return items
}
