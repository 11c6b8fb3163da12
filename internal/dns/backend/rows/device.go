package rows

import (
	"net/http"
	"net/netip"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/remote"
)

// Device says how to reach a device's web interface.
type Device struct {
	URL     string
	TLS     remote.TLS
	Timeout time.Duration
}

// ResolveDevice also returns the values of some keys of the device's Secret. They are empty if it has none.
func ResolveDevice(spec v1alpha1.DeviceEndpoint, ref *v1alpha1.SecretRef, references backend.References, keys ...string) (Device, []string, error) {
	device, values := Device{URL: spec.URL}, make([]string, len(keys))
	if spec.Timeout != nil {
		device.Timeout = spec.Timeout.Duration
	}
	if spec.TLS != nil {
		device.TLS = remote.TLS{Fingerprint: spec.TLS.Fingerprint, InsecureSkipVerify: spec.TLS.InsecureSkipVerify}
	}
	if ref == nil {
		return device, values, nil
	}
	var err error
	for i, key := range keys {
		if values[i], err = references.Credential(*ref, key); err != nil {
			return Device{}, values, err
		}
	}
	// The Secret can be read, so an error means that it lacks this key.
	if authority, err := references.Credential(*ref, "ca.crt"); err == nil {
		device.TLS.CA = []byte(authority)
	} else if ref.Keys["ca.crt"] != "" {
		return Device{}, values, err
	}
	return device, values, nil
}

// Client returns the device's HTTP client. header and secrets are as in remote.Config.
func (d Device) Client(env backend.Env, header http.Header, secrets map[string]string) (*remote.Client, error) {
	return remote.NewClient(remote.Config{
		URL: d.URL, TLS: &d.TLS, Timeout: d.Timeout, Direct: true, Header: header, Secrets: secrets, Transport: env.Transport,
	})
}

// AddressRow returns the row for a text that is an address.
func AddressRow(name, text string) (row Row, ok bool) {
	address, err := netip.ParseAddr(text)
	row = Row{Name: name, Type: record.AAAA, Value: address.String()}
	if address.Is4() {
		row.Type = record.A
	}
	return row, err == nil
}
