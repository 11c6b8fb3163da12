package authority

import (
	"encoding/binary"
	"strings"
)

// Sizes and offsets of RFC 1035, section 4.1.
const (
	headerSize   = 12
	pointerSize  = 2
	maxNameSize  = 255
	maxLabelSize = 63
	// fixedSize is the type, class, TTL and data length of a record.
	fixedSize = 10

	flagsAt       = 2
	questionsAt   = 4
	answersAt     = 6
	authoritiesAt = 8
	additionalsAt = 10

	flagResponse         = 1 << 15
	flagAuthoritative    = 1 << 10
	flagTruncated        = 1 << 9
	flagRecursionDesired = 1 << 8
	flagCheckingDisabled = 1 << 4
	opcodeShift          = 11
	opcodeMask           = 0xF << opcodeShift
	pointerTag           = 0xC0

	root = "\x00"
)

var wire = binary.BigEndian

// keyOf returns the wire format of a canonical name.
func keyOf(name string) string {
	key := make([]byte, 0, len(name)+2)
	for label := range strings.SplitSeq(name, ".") {
		key = append(append(key, byte(len(label))), label...)
	}
	return string(append(key, 0))
}

// nameOf is the inverse of keyOf.
func nameOf(key []byte) string {
	var labels []string
	for rest := range lineage(string(key)) {
		labels = append(labels, rest[1:1+rest[0]])
	}
	return strings.Join(labels, ".")
}

// firstRecord splits packed records into the type of the first, the first, and the rest.
func firstRecord(records string) (rrtype uint16, first, rest string) {
	size := fixedSize + int(records[fixedSize-2])<<8 + int(records[fixedSize-1])
	return uint16(records[0])<<8 | uint16(records[1]), records[:size], records[size:]
}

// appendPointer appends a compressed name: the one at an earlier offset of the message.
func appendPointer(message []byte, offset int) []byte {
	return append(message, pointerTag|byte(offset>>8), byte(offset))
}

func increment(message []byte, countAt int) {
	wire.PutUint16(message[countAt:], wire.Uint16(message[countAt:])+1)
}
