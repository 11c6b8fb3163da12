//go:build simulate

package simulate

import (
	"crypto/rand"
	mathrand "math/rand/v2"
	"net/http"
	"time"

	"github.com/portico-k8s/portico/test/soak/model"
)

const (
	// lockedHost is a pfSense for which the user never finds the password. Portico waits half an hour after two, which no world outlasts.
	lockedHost   = "locked.firewall.example"
	refusedLogin = "<methodResponse><fault><value><struct><member><name>faultCode</name><value><int>-1</int></value></member>" +
		"<member><name>faultString</name><value><string>Authentication failed</string></value></member></struct></value></fault></methodResponse>"
)

func (in *installation) addWrongPasswords() {
	in.apply(`{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: locked}, spec: {pfsense: {url: "https://%s", secretRef: {name: locked}}}}`,
		lockedHost)
	in.inStorm("passwords", 20*time.Second, func(*mathrand.Rand) {
		password := rand.Text()
		in.credentials = append(in.credentials, password)
		in.record("a user tries another password for the firewall")
		in.putSecret("locked", map[string]string{"password": password})
	})
}

// callOut is a process's way to all but its API server.
func (p *process) callOut(r *http.Request) (*http.Response, error) {
	if r.URL.Host == lockedHost {
		return p.exchange(r, p.refuseLogin)
	}
	return p.callBackend(r)
}

func (p *process) refuseLogin(c *call) (*http.Response, error) {
	if _, _, logsIn := c.request.BasicAuth(); !logsIn {
		return c.answer(http.StatusOK, ""), nil
	}
	p.refusedLogins++
	p.record("the firewall refuses a login of %s", p.name)
	p.violate(model.JudgeLogins(p.refusedLogins))
	switch c.draw.IntN(3) {
	case 0:
		p.recordFault(killedAfterSave, lockedHost)
		p.kill()
	case 1:
		p.recordFault(backendDropped, lockedHost)
	default:
		return c.answer(http.StatusOK, refusedLogin), nil
	}
	return nil, errReset
}
