package google

import (
	"cmp"
	"context"
	"encoding/json"
	"encoding/pem"
	"net/http"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/portico-k8s/portico/internal/dns/backend/hosted"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

const oauthScope = "https://www.googleapis.com/auth/ndev.clouddns.readwrite"

// useKey takes only a service account's key. Google's other kinds of credential name files to read, URLs to fetch and programs to run.
func (c *client) useKey(text string) error {
	var key struct {
		Type    string `json:"type"`
		Project string `json:"project_id"`
	}
	account, err := google.JWTConfigFromJSON([]byte(text), oauthScope)
	if err != nil || json.Unmarshal([]byte(text), &key) != nil || key.Type != "service_account" || !isPEM(account.PrivateKey) {
		return fault.New(fault.InvalidSecret,
			`credentials.json in the Secret of google.secretRef must be a service account's key, in JSON with "type": "service_account"; `+
				"give any other kind to the pod, in the file that GOOGLE_APPLICATION_CREDENTIALS names")
	}
	if c.spec.Endpoint == "" { // A Secret alone does not choose what Portico dials.
		account.TokenURL = google.JWTTokenURL
	}
	c.project = cmp.Or(c.project, key.Project)
	c.session.Advice = "check that the key in the Secret of google.secretRef still exists, and that the clock is right"
	c.session.LogIn = func(ctx context.Context, calls *http.Client) (hosted.Token, error) {
		return tokenOf(account.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, calls)))
	}
	return nil
}

func isPEM(text []byte) bool {
	block, _ := pem.Decode(text)
	return block != nil
}

func (c *client) useOwnIdentity() {
	c.session.Advice = "give the pod a workload identity, set google.secretRef, or run gcloud auth application-default login"
	c.session.LogIn = func(ctx context.Context, calls *http.Client) (hosted.Token, error) {
		found, err := google.FindDefaultCredentials(context.WithValue(ctx, oauth2.HTTPClient, calls), oauthScope)
		if err != nil {
			return hosted.Token{}, err
		}
		c.project = cmp.Or(c.project, found.ProjectID)
		return tokenOf(found.TokenSource)
	}
}

func tokenOf(source oauth2.TokenSource) (hosted.Token, error) {
	token, err := source.Token()
	if err != nil {
		return hosted.Token{}, err
	}
	return hosted.Token{Value: token.AccessToken, Expires: token.Expiry}, nil
}
