//go:build bench

package bench_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/miekg/dns"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

const hangTimeout = 10 * time.Minute

// waitFor asks until a host resolves. It slows down as time passes, to add about 2% and to leave the cores alone.
func waitFor(t testing.TB, server, host string) {
	for began := time.Now(); harness.Answers(server, host, "A", address) != nil; time.Sleep(100*time.Microsecond + time.Since(began)/50) {
		if time.Since(began) > hangTimeout {
			t.Fatalf("%s did not resolve", host)
		}
	}
}

// sample takes turns between the floor and the real thing, so that both see the same machine.
func sample(sandbox *harness.Sandbox, server *bind.Server, who contender) (floor, latency []time.Duration) {
	updater := &dns.Client{Net: "tcp", Timeout: time.Minute, TsigSecret: map[string]string{dns.Fqdn(server.KeyName): server.Secret}}
	connection, err := updater.Dial(server.Address)
	harness.Must(sandbox, err)
	timed := func(name, claimed string, publish func(host string)) time.Duration {
		time.Sleep(who.pause/5 + rand.N(who.pause))
		made, host := ingress(name, name+"."+claimed), name+"."+zone
		made.Labels["sample"] = "true"
		began := time.Now()
		harness.Must(sandbox, sandbox.Client.Create(sandbox.Context(), made))
		publish(host)
		waitFor(sandbox, server.Address, host)
		return time.Since(began)
	}
	for i := range who.samples {
		floor = append(floor, timed(fmt.Sprint("floor-", i), "ignored.example", func(host string) {
			added, err := dns.NewRR(host + ". 60 A " + address)
			harness.Must(sandbox, err)
			update := new(dns.Msg).SetUpdate(zone + ".")
			update.Insert([]dns.RR{added})
			update.SetTsig(dns.Fqdn(server.KeyName), dns.HmacSHA256, 300, time.Now().Unix())
			// A Conn chains each signature to the one before, so every UPDATE gets a new one on the same socket.
			_, _, err = updater.ExchangeWithConn(update, &dns.Conn{Conn: connection.Conn})
			harness.Must(sandbox, err)
		}))
		latency = append(latency, timed(fmt.Sprint("sample-", i), zone, func(string) {}))
	}
	harness.Must(sandbox, connection.Close())
	sandbox.Cleanup(func() {
		harness.Must(sandbox, sandbox.Client.DeleteAllOf(sandbox.Lasting(), &networkingv1.Ingress{}, client.InNamespace("default"), client.HasLabels{"sample"}))
	})
	return floor, latency
}

// quantile is in milliseconds.
func quantile(samples []time.Duration, q float64) float64 {
	return float64(slices.Sorted(slices.Values(samples))[int(q*float64(len(samples)))]) / float64(time.Millisecond)
}
