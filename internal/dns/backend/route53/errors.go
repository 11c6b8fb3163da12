package route53

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

const maxCauseLength = 400

// failedConditions are the words by which an InvalidChangeBatch says that the zone is not as it was read.
var failedConditions = []string{
	"but it already exists", "but it was not found", "do not match the current values", "conflicts with other records", "a conflicting RRSet",
}

var codeForm = regexp.MustCompile(`^[A-Z][A-Za-z]{2,39}$`)

// plainCode passes only what looks like an error's code, and so like no credential.
func plainCode(code string) string {
	if codeForm.MatchString(code) {
		return code
	}
	return "an unknown error"
}

func isThrottling(code string) bool {
	return slices.Contains([]string{"Throttling", "ThrottlingException", "PriorRequestNotComplete"}, code)
}

// readError takes both forms: the usual one, and that of InvalidChangeBatch with several messages.
func (c *client) readError(body []byte) (code, message string) {
	var decoded struct {
		XMLName  xml.Name
		Code     string   `xml:"Error>Code"`
		Message  string   `xml:"Error>Message"`
		Inner    []string `xml:"Error>Messages>Message"`
		Messages []string `xml:"Messages>Message"`
	}
	if xml.Unmarshal(body, &decoded) != nil {
		return "", ""
	}
	if decoded.XMLName.Local == "InvalidChangeBatch" {
		decoded.Code = decoded.XMLName.Local
	}
	message = cmp.Or(decoded.Message, strings.Join(slices.Concat(decoded.Inner, decoded.Messages), "; "))
	for _, secret := range c.sent {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "<credential>")
		}
	}
	return decoded.Code, message
}

// failure is a batcher.Rejection if a change was understood and declined.
func (c *client) failure(reply remote.Reply, action string) error {
	code, message := c.readError(reply.Body)
	cause := fmt.Sprintf("%s: %.*s", plainCode(code), maxCauseLength, message)
	switch isChange := action == changeAction; {
	case isThrottling(code):
		return fault.New(fault.RateLimited,
			"Route 53 has had too many calls from the account (%s); if this repeats, raise --resync, or find what else calls it", code)
	case reply.Status >= http.StatusInternalServerError:
		return fault.New(fault.Unreachable, "%s failed in %s (HTTP %d); Portico tries again", c.api.Host(), action, reply.Status)
	case code == "":
		return c.badReply(action)
	case strings.HasPrefix(code, "AccessDenied"):
		denial := fault.New(fault.AuthenticationFailed, "AWS does not allow route53:%s (%s); add that to the IAM policy", action, cause)
		if isChange {
			return batcher.Rejection{Cause: denial} // A policy can deny single names.
		}
		return denial
	case reply.Status == http.StatusForbidden || reply.Status == http.StatusUnauthorized || strings.HasPrefix(code, "ExpiredToken"):
		c.identity.forget()
		return fault.New(fault.AuthenticationFailed,
			"AWS refused the credentials (%s); check the key or the role, route53.region, and this machine's clock", plainCode(code))
	case code == "NoSuchHostedZone":
		return fault.New(fault.ZoneNotFound, "a hosted zone has gone since it was listed (%s); Portico tries again", cause)
	case !isChange:
		return fault.New(fault.BadReply, "%s declined %s (%s)", c.api.Host(), action, cause)
	case slices.ContainsFunc(failedConditions, func(words string) bool { return strings.Contains(message, words) }):
		return batcher.Rejection{Cause: fmt.Errorf("%w (Route 53's %s)", backend.ErrChanged, cause)}
	}
	return batcher.Rejection{Cause: errors.New("Route 53's " + cause)}
}

func (c *client) badReply(action string) error {
	return fault.New(fault.BadReply, "%s does not answer %s as Route 53 does; check route53.endpoint, and any proxy", c.api.Host(), action)
}
