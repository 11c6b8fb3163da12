package claim

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/source"
)

// ttlOf returns the ttl annotation in seconds, or fallback.
func ttlOf(annotations source.Pairs, fallback uint32) (uint32, error) {
	found, ok := annotations.Find("ttl")
	if !ok {
		return fallback, nil
	}
	seconds, err := strconv.ParseInt(found.Value, 10, 64)
	if err != nil {
		var duration time.Duration
		duration, err = time.ParseDuration(found.Value)
		seconds = int64(duration / time.Second)
	}
	if err != nil || seconds < 1 || seconds > math.MaxInt32 {
		return fallback, fmt.Errorf("%s is %q, so %d s is used; write seconds or a duration, from 1 to %d s",
			found.Key, found.Value, fallback, math.MaxInt32)
	}
	return uint32(seconds), nil
}

// oneOf returns the value of an annotation that takes one of two words, or nothing if it is absent.
func oneOf(annotations source.Pairs, name, first, second string) (string, error) {
	found, ok := annotations.Find(name)
	switch {
	case !ok:
		return "", nil
	case strings.EqualFold(found.Value, first):
		return first, nil
	case strings.EqualFold(found.Value, second):
		return second, nil
	}
	return "", fmt.Errorf("%s is %q; write %s or %s", found.Key, found.Value, first, second)
}
