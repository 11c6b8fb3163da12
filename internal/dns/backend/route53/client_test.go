package route53

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/fence"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/fixtures/route53"
)

func countCalls(server *route53.Server) *int {
	calls := new(int)
	server.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		*calls++
		api.ServeHTTP(w, r)
	})
	return calls
}

func withRole(c *Config) { c.RoleARN = route53.Role }

func TestRoleIsAssumedAndRenewed(t *testing.T) {
	server := route53.Start(t, dnsdriver.Zone)
	synctest.Test(t, func(t *testing.T) {
		assumed := 0
		server.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
			if r.URL.Path == "/" {
				assumed++
			} else if r.Header.Get("X-Amz-Security-Token") == "" {
				t.Error("a call was made without the role")
			}
			api.ServeHTTP(w, r)
		})
		d := dnsdriver.Drive(t, open(t, server, withRole))
		d.Set(host("app"), "A 192.0.2.1")
		time.Sleep(14 * time.Minute)
		if d.WantSettled(); assumed != 2 {
			t.Errorf("the role was assumed %d times", assumed)
		}
	})
}

func TestRefusedCredentials(t *testing.T) {
	server := route53.Start(t, dnsdriver.Zone)
	for words, edit := range map[string]func(*Config){
		"SignatureDoesNotMatch":             func(c *Config) { c.SecretAccessKey = "wrong" },
		"InvalidClientTokenId":              func(c *Config) { c.AccessKeyID = "wrong" },
		"role/dns-other (AccessDenied); ch": func(c *Config) { c.RoleARN = route53.Role + "-other" },
	} {
		_, err := open(t, server, edit).Read(t.Context())
		program.WantFault(t, err, fault.AuthenticationFailed, words)
	}
	_, err := Config{Endpoint: server.URL}.Open(backend.Env{Transport: server}, backend.Scope{})
	program.WantFault(t, err, fault.InvalidSpec, "needs secretRef")
}

func TestKeyFollowsNoRedirectOfSTS(t *testing.T) {
	server := route53.Start(t, dnsdriver.Zone)
	server.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
	})
	synctest.Test(t, func(t *testing.T) {
		_, err := open(t, server, withRole).Read(t.Context())
		program.WantFault(t, err, fault.BadReply, "follows no redirect")
	})
}

func TestEachPartitionHasItsEndpoint(t *testing.T) {
	server := route53.Start(t, dnsdriver.Zone)
	for region, want := range map[string]string{
		"eu-west-1": "route53.amazonaws.com us-east-1", "cn-north-1": "route53.amazonaws.com.cn cn-northwest-1",
		"us-gov-east-1": "route53.us-gov.amazonaws.com us-gov-west-1",
	} {
		var got string
		server.Intercept(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
			got = r.URL.Host + " " + strings.Split(r.Header.Get("Authorization"), "/")[2]
		})
		// The transport is in process, so nothing is dialled.
		if _, err := open(t, server, func(c *Config) { c.Region, c.Endpoint = region, "" }).Read(t.Context()); got != want {
			t.Errorf("%s: got %q, %v; want %q", region, got, err, want)
		}
	}
}

func TestErrorsRepeatNoCredential(t *testing.T) {
	server := route53.Start(t, dnsdriver.Zone)
	for _, path := range []string{"/", "/2013-04-01/hostedzone"} {
		for _, code := range []string{"InvalidInput", "AccessDenied", "SignatureDoesNotMatch", server.AccessKeyID} {
			var secrets []string
			server.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
				if r.URL.Path != path {
					api.ServeHTTP(w, r)
					return
				}
				_, signature, _ := strings.Cut(r.Header.Get("Authorization"), "Signature=")
				secrets = append(r.Header.Values("X-Amz-Security-Token"), signature, server.AccessKeyID)
				route53.Fail(w, http.StatusBadRequest, code, r.Header.Get("X-Amz-Security-Token")+r.Header.Get("Authorization"))
			})
			_, err := open(t, server, withRole).Read(t.Context())
			for _, secret := range secrets {
				if err == nil || strings.Contains(err.Error(), secret) {
					t.Errorf("%s at %s: got %v", code, path, err)
				}
			}
		}
	}
}

func TestThrottlingIsWaitedOut(t *testing.T) {
	server := route53.Start(t, dnsdriver.Zone)
	synctest.Test(t, func(t *testing.T) {
		calls, every := 0, 3
		server.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
			if calls++; calls%every == 0 {
				api.ServeHTTP(w, r)
			} else {
				route53.Fail(w, http.StatusBadRequest, []string{"Throttling", "PriorRequestNotComplete"}[calls%2], "Rate exceeded")
			}
		})
		d := dnsdriver.Drive(t, open(t, server))
		d.Apply(d.Many(3)...)
		d.WantSettled()
		every = 1000
		_, err := d.Backend.Read(t.Context())
		program.WantFault(t, err, fault.RateLimited, "too many calls")
	})
}

func TestPartOfAListIsNoRead(t *testing.T) {
	server := route53.Start(t, dnsdriver.Zone)
	const list = "<ListResourceRecordSetsResponse>%s</ListResourceRecordSetsResponse>"
	for _, body := range []string{
		"", "<html/>", "<ListResourceRecordSetsResponse><IsTruncated>false</IsTruncated>", fmt.Sprintf(list, ""),
		fmt.Sprintf(list, "<IsTruncated>true</IsTruncated>"), fmt.Sprintf(list, "<IsTruncated>true</IsTruncated><NextRecordName>a.</NextRecordName>"),
	} {
		server.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/rrset") {
				fmt.Fprint(w, body)
			} else {
				api.ServeHTTP(w, r)
			}
		})
		_, err := open(t, server).Read(t.Context())
		program.WantFault(t, err, fault.BadReply, "")
	}
}

func TestPolicyThatDeniesOneName(t *testing.T) {
	server := route53.Start(t, dnsdriver.Zone)
	d := dnsdriver.Drive(t, open(t, server))
	server.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(strings.NewReader(string(body))); strings.Contains(string(body), host("host2")) {
			route53.Fail(w, http.StatusForbidden, "AccessDenied", "not authorized")
		} else {
			api.ServeHTTP(w, r)
		}
	})
	refusals := d.Try(d.Many(5)...)
	if program.WantFault(t, refusals[host("host2")], fault.AuthenticationFailed, "route53:ChangeResourceRecordSets"); len(refusals) != 1 {
		t.Errorf("got %v", refusals)
	}
	d.WantSettled()
	server.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		route53.Fail(w, http.StatusForbidden, "AccessDenied", "not authorized")
	})
	d.WantDenied(d.Change(host("app"), "A 192.0.2.1"))
}

func TestListOfMessagesIsRead(t *testing.T) {
	server := route53.Start(t, dnsdriver.Zone)
	d := dnsdriver.Drive(t, open(t, server))
	server.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, "<InvalidChangeBatch><Messages><Message>Tried to create it but it already exists</Message></Messages></InvalidChangeBatch>")
	})
	d.WantStale(d.Change(host("app"), "A 192.0.2.1"))
}

func TestWritesPassTheFence(t *testing.T) {
	server := route53.Start(t, dnsdriver.Zone)
	d := dnsdriver.Drive(t, open(t, server, withRole))
	ctx := fence.With(t.Context(), func(context.Context) error { return errors.New("the Lease is lost") })
	if _, err := d.Backend.Apply(ctx, []record.Write{d.Change(host("app"), "A 192.0.2.1")}); !errors.Is(err, fence.ErrRefused) || server.Writes() > 0 {
		t.Errorf("got %v, and %d writes", err, server.Writes())
	}
}
