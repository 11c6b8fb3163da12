package remote

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// A digest is slow to compute, and so short that one password in 65,536 matches it: it tells
// that credentials have changed, but cannot confirm a guess.
const digestSize = 2

// digestRounds is lowered by tests that try thousands of passwords.
var digestRounds = 100_000

// login is one connection's credentials. Its fields change only during that connection's turn.
type login struct {
	address            string
	username, password string
	secret, secretUID  string
	digestsBySalt      map[string]string
}

func newLogin(address string, endpoint Endpoint) (*login, error) {
	if endpoint.Username == "" || endpoint.Password == "" {
		return nil, fault.New(fault.InvalidSecret, "the username or the password is empty: set it in the Secret")
	}
	if strings.Contains(endpoint.Username, ":") {
		return nil, fault.New(fault.InvalidSecret, "the username holds a colon, which HTTP Basic login cannot carry: use another account")
	}
	return &login{
		address: address, username: endpoint.Username, password: endpoint.Password,
		secret: endpoint.Secret, secretUID: endpoint.SecretUID, digestsBySalt: map[string]string{},
	}, nil
}

func (l *login) credentials() string { return l.username + ":" + l.password }

// acceptance is salted with the Secret's UID, which is not stored, so that the record helps nobody to guess a password that works.
func (l *login) acceptance() *acceptance {
	return &acceptance{At: time.Now().UTC(), Secret: l.secret, Digest: l.digest("portico accepted login " + l.secretUID)}
}

func (l *login) digest(salt string) string {
	if l.digestsBySalt[salt] == "" {
		// It fails only in FIPS mode, for a salt shorter than any of Portico's. All credentials then count as the same.
		key, _ := pbkdf2.Key(sha256.New, l.credentials(), []byte(salt), digestRounds, sha256.Size)
		l.digestsBySalt[salt] = hex.EncodeToString(append(key, make([]byte, digestSize)...)[:digestSize])
	}
	return l.digestsBySalt[salt]
}
