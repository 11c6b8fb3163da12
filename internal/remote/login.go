package remote

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// A digest is slow to compute, and so short that one password in 65,536 matches it: it tells
// that credentials have changed, but cannot confirm a guess.
const (
	digestRounds = 100_000
	digestSize   = 2
)

// login is one connection's credentials. Its fields change only during that connection's turn.
type login struct {
	username, password string
	// accepted says that the last answer was not a refusal.
	accepted      bool
	digestsBySalt map[string]string
}

func newLogin(username, password string) (*login, error) {
	if username == "" || password == "" {
		return nil, fault.New(fault.InvalidSecret, "the username or the password is empty: set it in the Secret")
	}
	if strings.Contains(username, ":") {
		return nil, fault.New(fault.InvalidSecret, "the username holds a colon, which HTTP Basic login cannot carry: use another account")
	}
	return &login{username: username, password: password, digestsBySalt: map[string]string{}}, nil
}

func (l *login) digest(salt string) (string, error) {
	if l.digestsBySalt[salt] == "" {
		key, err := pbkdf2.Key(sha256.New, l.username+":"+l.password, []byte(salt), digestRounds, sha256.Size)
		if err != nil {
			return "", fault.New(fault.StateUnreadable, "hashing the login: %w", err)
		}
		l.digestsBySalt[salt] = hex.EncodeToString(key[:digestSize])
	}
	return l.digestsBySalt[salt], nil
}
