//go:build integration

package route53

import (
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/route53"
)

func TestWithMoto(t *testing.T) {
	moto := route53.StartMoto(t, dnsdriver.Zone)
	t.Run("alias records", func(t *testing.T) { testAliasRecords(t, moto) })
	t.Run("zones", func(t *testing.T) { testZones(t, moto) })
	t.Run("a role, and several pages", func(t *testing.T) {
		d := dnsdriver.Drive(t, open(t, moto, withRole))
		d.Apply(d.Many(160)...)
		d.WantSettled()
	})
}
