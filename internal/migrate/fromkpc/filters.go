package fromkpc

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/portico-k8s/portico/internal/migrate"
)

// labelSelector joins some settings. It returns nil if they admit everything.
func (s *section) labelSelector(names ...string) *metav1.LabelSelector {
	var texts []string
	for _, name := range names {
		text := strings.TrimSpace(s.text(name))
		_, dropped, err := migrate.LabelSelector(text)
		for _, test := range dropped {
			s.t.refuse(s.key(name), fmt.Sprintf("Portico cannot compare numbers, so the test %q would be dropped", test))
		}
		if err != nil {
			s.t.fail("%s is not a label selector: %v.", s.key(name), err)
		} else if text != "" {
			texts = append(texts, text)
		}
	}
	selector, _, _ := migrate.LabelSelector(strings.Join(migrate.SortedSet(texts), ",")) // Each was checked alone.
	return selector
}

func (s *section) fieldSelector(name string) fields.Selector {
	selector, err := fields.ParseSelector(strings.TrimSpace(s.text(name)))
	if err != nil {
		s.t.fail("%s is not a field selector: %v.", s.key(name), err)
		return fields.Everything()
	}
	return selector
}

// namespaceSelector stands in for some field selectors, which a DNSTarget lacks.
func (s *section) namespaceSelector(names ...string) *metav1.LabelSelector {
	var tests []string
	for _, name := range names {
		for _, test := range s.fieldSelector(name).Requirements() {
			switch written := test.Field + string(test.Operator) + test.Value; {
			case test.Field == "metadata.namespace":
				tests = append(tests, corev1.LabelMetadataName+string(test.Operator)+test.Value)
			case test.Field == "spec.type" && (test.Operator == selection.NotEquals) != (test.Value == string(corev1.ServiceTypeLoadBalancer)):
				// Every load balancer passes, and no other Service is published.
			default:
				s.t.refuse(s.key(name), fmt.Sprintf("a DNSTarget cannot test %q, and would publish what that keeps out; use a label instead", written))
			}
		}
	}
	selector, _, err := migrate.LabelSelector(strings.Join(migrate.SortedSet(tests), ","))
	if err != nil {
		s.t.fail("%s names no valid namespace: %v.", s.key(names[0]), err)
	}
	return selector
}

// hostRegex returns allowedHostRegex in RE2.
func (s *section) hostRegex() string {
	const name = "allowedHostRegex"
	written := s.text(name)
	if written == "" {
		return ""
	}
	expression, err := fromPCRE(written)
	if err != nil {
		s.t.refuse(s.key(name), fmt.Sprintf("%v, so every host would be admitted until you write a hostRegex", err))
	}
	return expression
}

var (
	closers = map[byte]byte{'(': ')', '[': ']', '{': '}', '<': '>'}
	// opener is what PHP takes as a delimiter.
	opener = regexp.MustCompile(`^[^[:alnum:][:^ascii:]\\]`)
	// escapeOrEnds finds a run of dollars, which kpc's manual suggests, and passes over what is escaped.
	escapeOrEnds = regexp.MustCompile(`\\.|\$+`)
	// token splits a pattern into anchors with their repeats, escapes and classes.
	token = regexp.MustCompile(`(?:[$^]|\\[bBAz])(?:[*+?]|\{\d)?|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]`)
	// onlyRE2 finds a token that PCRE rejects: a repeated anchor, a range that starts at a class, or a POSIX class on its own.
	onlyRE2 = regexp.MustCompile(`^(?:[$^]|\\[bBAz]).|^\[.*(?:\\[dswDSW]|:\])-[^\]]|^\[:\w+:\]$`)
)

// fromPCRE converts an argument of PHP's preg_match to an expression that finds a match in the same host names.
func fromPCRE(written string) (string, error) {
	body, modifiers, ok := undelimit(strings.TrimSpace(written))
	if !ok {
		return "", errors.New("it is not of the form /.../, which makes kpc admit no host")
	}
	body = escapeOrEnds.ReplaceAllStringFunc(body, func(match string) string {
		if match[0] == '$' || match == `\Z` {
			return "$"
		}
		return match
	})
	// The others concern line ends, Unicode, speed, or which match is found.
	if other := strings.Trim(modifiers, "iAmsDuSUXJn \n"); other != "" {
		return "", fmt.Errorf("its modifier %.1s has no equivalent", other)
	}
	if _, err := regexp.Compile(body); err != nil {
		return "", fmt.Errorf("RE2 cannot express it (%w)", err)
	}
	for _, part := range token.FindAllString(body, -1) {
		if onlyRE2.MatchString(part) {
			return "", fmt.Errorf("PHP rejects its %s, which makes kpc admit no host", part)
		}
	}
	if strings.Contains(modifiers, "A") {
		body = "^(?:" + body + ")"
	}
	if strings.Contains(modifiers, "i") {
		body = "(?i)" + body
	}
	return body, nil
}

// undelimit ends the pattern where PHP does: at the first delimiter that is not escaped, or at the matching bracket.
func undelimit(text string) (body, modifiers string, ok bool) {
	if !opener.MatchString(text) {
		return "", "", false
	}
	closer, paired := closers[text[0]]
	if !paired {
		closer = text[0]
	}
	for i, depth := 1, 0; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == closer && depth == 0:
			return text[1:i], text[i+1:], true
		case text[i] == closer:
			depth--
		case text[i] == text[0]:
			depth++
		}
	}
	return "", "", false
}
