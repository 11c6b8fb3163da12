//go:build soak

package soak

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/soak/model"
)

// runForwarder returns a pfSense, and the way to it through the tap. The tap reads what its Forwarder is given to serve.
func (e *onFiles) runForwarder() (*pfsense.Firewall, appliance.Web) {
	firewall := pfsense.Start(e, pfsense.Options{})
	e.read = func() (records []model.Record, _ error) {
		for line := range strings.Lines(firewall.File("etc/hosts")) {
			if fields := strings.Fields(line); len(fields) > 1 {
				records = append(records, model.Record{Host: fields[1], Address: fields[0]})
			}
		}
		return records, nil
	}
	e.byHand(e.zone.ForeignEdit, func() {}) // The firewall's own names.
	return firewall, appliance.Serve(e, e.front(firewall.URL, firewall.CA))
}

func (e *onFiles) useForwarder(web appliance.Web, password string) {
	e.writeTarget("router: {name: firewall, service: Forwarder}",
		secret(fmt.Sprintf("username: admin, password: %q, ca.crt: %q", password, web.CA)),
		fmt.Sprintf("{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: firewall}, spec: {pfsense: {url: %q, secretRef: {name: login}}}}", web.URL))
}

// pendingEdit makes a claim while an administrator has saved a row, and has not applied it.
func pendingEdit(e *onFiles) {
	firewall, web := e.runForwarder()
	row := pfsense.Row{Host: privatePrefix + "0", Domain: zone, IP: handAddress(e.draw)}
	e.history.add("An administrator saves "+row.Name(), func() { e.zone.SetPending(row.Name()) })
	firewall.SaveHost(pfsense.Forwarder, row)
	e.useForwarder(web, firewall.Password)
	claim := e.newClaim(appsNamespace, "app")
	address := e.create(claim)
	e.operate()
	e.untilCondition("Ready=False/EditPending")

	leave := e.enter()
	e.history.add("The administrator applies "+row.Name(), func() { e.zone.SetPending("") })
	e.byHand(e.zone.ForeignEdit, func() { firewall.ApplyChanges(pfsense.Forwarder) })
	leave()
	e.untilPublished(claim.Host, address)
}

// wrongPasswords kills the operator before each, so that only its record of logins can hold it back.
func wrongPasswords(e *onFiles) {
	firewall, web := e.runForwarder()
	for range 4 + e.draw.IntN(2) {
		e.useForwarder(web, rand.Text())
		harness.Must(e, os.RemoveAll(e.statusPath()))
		operator := e.operate()
		e.until("the login", "reported", func() bool {
			e.violate(model.JudgeLogins(firewall.FailedLogins()))
			return harness.HasCondition(e.status().Conditions, "Ready=False/AuthenticationFailed")
		})
		operator.Kill()
		e.runCommand(append([]string{"plan"}, e.flags()...)...)
	}
	e.violate(model.JudgeLogins(firewall.FailedLogins()))
}

// credentialsInURLs has a token in a path, which the server repeats in its errors, and then one in a query, which is not valid.
func credentialsInURLs(e *onFiles) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"success": false, "errors": [{"code": 7003, "message": "no route for %s"}]}`, r.URL.EscapedPath())
	}))
	e.Cleanup(server.Close)
	token := rand.Text()
	e.credentials = model.Credentials{token}
	use := func(format string) {
		e.writeTarget("cloudflare: {secretRef: {name: login}, "+fmt.Sprintf(format, server.URL, token)+"}", secret("apiToken: other"))
		for _, command := range []string{"plan", "names", "doctor"} {
			if output, _ := e.runCommand(append([]string{command}, e.flags()...)...); !strings.Contains(output, targetName) {
				e.Errorf("%s does not get as far as the DNSTarget:\n%s", command, output)
			}
		}
	}
	use(`url: "%s/%s/v4"`)
	operator := e.operate()
	e.untilCondition("BackendReachable=False")
	operator.Kill()
	e.scan("the log", operator.Output())
	use(`url: "%s/v4?token=%s"`)
	use(`"url:%s/v4?token=%s"`) // Without the space it is an unknown field, whose name is shown.
}
