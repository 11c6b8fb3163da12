package builtin

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
)

// checksumField begins the field in which each document states the checksum of all documents as of its write.
// That ties a serial to one content, which a secondary relies on: it never transfers the same serial twice.
const checksumField = `"checksum":"`

// stamp is one document's serial and checksum.
type stamp struct {
	serial uint64
	// checksum is as stated in the document, and digest is the document's own part of any checksum.
	checksum string
	digest   uint64
}

// stamps holds the stamp of each document by name.
type stamps map[string]stamp

// digestOf covers all of a document but the checksum that it states. It is zero for one that is not stored.
func digestOf(data []byte) uint64 {
	if data == nil {
		return 0
	}
	before, rest, _ := bytes.Cut(data, []byte(checksumField))
	_, after, _ := bytes.Cut(rest, []byte(`"`))
	hash := sha256.New()
	hash.Write(before)
	hash.Write(after)
	return binary.BigEndian.Uint64(hash.Sum(nil))
}

func (s stamps) sum() (sum uint64) {
	for _, one := range s {
		sum += one.digest
	}
	return sum
}

func formatChecksum(sum uint64) string { return fmt.Sprintf("%016x", sum) }

// seal writes the checksum into the next text of a document, and returns its stamp.
func (s stamps) seal(document string, data []byte, serial uint64) stamp {
	digest := digestOf(data)
	checksum := formatChecksum(s.sum() - s[document].digest + digest)
	_, value, _ := bytes.Cut(data, []byte(checksumField))
	copy(value, checksum)
	return stamp{serial: serial, checksum: checksum, digest: digest}
}

// intact reports whether the documents are exactly as their last write left them, and that write is no older than served.
// It is false after a document is deleted, restored or edited, and while some are newer than others.
func (s stamps) intact(served uint64) bool {
	var (
		last stamp
		tied bool
	)
	for _, one := range s {
		if one.serial >= last.serial {
			last, tied = one, one.serial == last.serial
		}
	}
	return !tied && last.serial >= served && last.checksum == formatChecksum(s.sum())
}
