package pfsense_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/internal/remote/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const envelope = "<methodResponse><params><param><value>%s</value></param></params></methodResponse>"

func newClient(t *testing.T, endpoint remote.Endpoint, limiters *remote.Limiters) *pfsense.Client {
	t.Helper()
	client, err := pfsense.NewClient(endpoint, limiters)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func freshLimiters(t *testing.T) *remote.Limiters {
	return remote.NewLimiters(state.Folder(t.TempDir()))
}

func TestOddRepliesAreErrors(t *testing.T) {
	replies := []string{"", "<html>Log in</html>", "<value><array>", "<fault><value>x</value></fault>"}
	for _, value := range []string{"", "<boolean>1</boolean>", "<array><data/></array>", "<struct/>", "<string>!</string>", "<string>e30=</string>"} {
		replies = append(replies, fmt.Sprintf(envelope, value))
	}
	for _, reply := range replies {
		t.Run(reply, func(t *testing.T) {
			client, _ := answering(t, reply)
			_, err := client.Version(t.Context())
			program.WantFault(t, err, fault.BadReply, "")
			_, err = pfsense.NewProgram[[]string, []string]().Run(t.Context(), client, remote.NoSave, nil)
			program.WantFault(t, err, fault.BadReply, "")
		})
	}
}

// answering returns a client whose every call gets this reply, and the bodies that it has sent with a login.
func answering(t *testing.T, reply string) (*pfsense.Client, *[]string) {
	var sent []string
	limiters := freshLimiters(t)
	limiters.Transport = appliance.InProcess{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if _, _, isLogin := r.BasicAuth(); isLogin {
			sent = append(sent, string(body))
		}
		fmt.Fprint(w, reply)
	})}
	return newClient(t, remote.Endpoint{URL: "https://fw.invalid", Password: "hunter2"}, limiters), &sent
}

func xmlFault(code int, text string) string {
	return fmt.Sprintf("<methodResponse><fault><value><struct><member><name>faultCode</name><value><int>%d</int></value></member>"+
		"<member><name>faultString</name><value><string>%s</string></value></member></struct></value></fault></methodResponse>", code, text)
}

func TestAFaultThatCountsTowardsTheLockoutIsNotRepeated(t *testing.T) {
	for code, words := range map[int]string{-1: "password is wrong", -2: "HA node sync"} {
		client, sent := answering(t, xmlFault(code, "Authentication failed"))
		for range 3 {
			_, err := client.Version(t.Context())
			program.WantFault(t, err, fault.AuthenticationFailed, words)
		}
		if len(*sent) != 1 {
			t.Errorf("fault %d: the login was sent %d times", code, len(*sent))
		}
	}
}

func TestAnotherFaultShowsItsFirstLineWithoutThePassword(t *testing.T) {
	client, _ := answering(t, xmlFault(1, "no hunter2 here\n#0 trace"))
	_, err := client.Version(t.Context())
	if want := "with fault 1: no <password> here"; !strings.HasSuffix(fmt.Sprint(err), want) {
		t.Errorf("got %v, want it to end in %q", err, want)
	}
}

func TestAProgramsInputIsOneLiteralAndItsResultIsDecoded(t *testing.T) {
	const input = "'); exit; //"
	run := func(result string) (*string, string, error) {
		client, sent := answering(t, fmt.Sprintf(envelope, "<string>"+base64.StdEncoding.EncodeToString([]byte(result))+"</string>"))
		output, err := pfsense.NewProgram[string, string]().Run(t.Context(), client, remote.NoSave, input)
		return output, (*sent)[0], err
	}
	output, sent, err := run(`{"output": "done"}`)
	if err != nil || *output != "done" {
		t.Fatalf("got %v, %v", output, err)
	}
	if strings.Contains(sent, "exit; //") || !strings.Contains(sent, base64.StdEncoding.EncodeToString([]byte(`"`+input+`"`))) {
		t.Errorf("the input is not sent as base64 alone: %s", sent[len(sent)-200:])
	}
	_, _, err = run(`{"failure": {"reason": "WriteFailed", "message": "no hunter2"}}`)
	program.WantFault(t, err, fault.WriteFailed, "no <password>")
}
