package manifest

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// encryptedPrefix begins each value that SOPS has encrypted.
const encryptedPrefix = "ENC[AES256_GCM,"

// Some values of an object's Doubt.
const (
	Encrypted = "is encrypted with SOPS"
	// Contested is for what one overlay makes and another makes otherwise. Nothing says which of them to act on.
	Contested = "differs between overlays or clusters; name the folder of one"
)

// IsEncrypted reports whether a text holds a value that SOPS has encrypted.
func IsEncrypted(text string) bool { return strings.Contains(text, encryptedPrefix) }

// isEncrypted also looks into a Secret's base64, which a generator makes of an encrypted file.
func (o Object) isEncrypted() bool {
	if bytes.Contains(o.JSON, []byte(encryptedPrefix)) {
		return true
	}
	var secret struct{ Data map[string][]byte }
	if o.GVK == secretKind {
		_ = json.Unmarshal(o.JSON, &secret) // Decode reports what is no base64.
	}
	for _, value := range secret.Data {
		if IsEncrypted(string(value)) {
			return true
		}
	}
	return false
}

// Unknown says why some of the object's values are not known. It is nil if all are.
func (o Object) Unknown() *Unread {
	if o.Doubt == "" && len(o.Unset) == 0 {
		return nil
	}
	unread := &Unread{What: o.Ref().String(), File: o.File, Line: o.Line, Cause: o.Doubt}
	switch o.Doubt {
	case "":
		unread.Cause, unread.Supply = "${"+o.Unset[0]+"} is not set", "--var "+o.Unset[0]+"=VALUE"
	case Encrypted:
		unread.Supply = "sops decrypt " + Quote(o.File)
	}
	return unread
}

// AsWritten is the set for a command that only judges it. What is unread makes no kind unknown, and an object with unknown values
// decodes with their placeholders. That leaves out Secrets and Portico's own kinds, which would be acted on.
func (s Set) AsWritten() Set {
	s.asWritten, s.Objects = true, slices.Clone(s.Objects)
	for i, one := range s.Objects {
		s.Objects[i].asWritten = one.GVK != secretKind && !isOurs(one.GVK)
		if one.Doubt == Contested && !isOurs(one.GVK) {
			s.Objects[i].Doubt = ""
		}
	}
	return s
}

// Quote makes a text one word for a shell.
func Quote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@+="
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
