package gatewayapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/textproto"
	"regexp"
	"strings"

	"github.com/portico-k8s/portico/internal/source"
)

const regularExpression = "RegularExpression"

var errRepeated = errors.New("each controller reads a repeated header or query parameter in its own way")

// match is one of an HTTPRoute or a GRPCRoute.
type match struct {
	Path valueMatch `json:"path"`
	// Method is a word in an HTTPRoute and an object in a GRPCRoute.
	Method      json.RawMessage `json:"method"`
	Headers     []valueMatch    `json:"headers"`
	QueryParams []valueMatch    `json:"queryParams"`
}

type valueMatch struct {
	Type  string `json:"type"`
	Name  string `json:"name"`
	Value string `json:"value"`
}

var pathTypes = map[string]source.PathType{
	"": source.Prefix, "PathPrefix": source.Prefix, "Exact": source.Exact, regularExpression: source.RegularExpression,
}

// httpRule ranks by an exact path, the longest prefix, a method, the most headers and the most query parameters.
func (m match) httpRule() source.Rule {
	rule := source.Rule{Type: pathTypes[m.Path.Type], Path: cmp.Or(m.Path.Value, "/")}
	var method string
	if json.Unmarshal(m.Method, &method) == nil && method != "" {
		rule.Conditions = append(rule.Conditions, source.Condition{
			Words: "the method " + method, Holds: func(r source.Request) (bool, error) { return r.Method == method, nil },
		})
	}
	headers, parameters := m.headers(), m.parameters()
	rule.Conditions = append(append(rule.Conditions, headers...), parameters...)
	rule.Rank = []int{source.RankIf(rule.Type == source.Exact), len(rule.Path), source.RankIf(method != ""), len(headers), len(parameters)}
	return rule
}

// grpcRule ranks by the longest service, the longest method and the most headers.
func (m match) grpcRule() source.Rule {
	var call struct{ Type, Service, Method string }
	_ = json.Unmarshal(m.Method, &call) // It may be left out.
	rule := source.Rule{Type: source.Connection, GRPC: true, Conditions: m.headers()}
	rule.Rank = []int{len(call.Service), len(call.Method), len(rule.Conditions)}
	for i, part := range []struct{ noun, value string }{{"the service ", call.Service}, {"the method ", call.Method}} {
		if part.value == "" {
			continue
		}
		rule.Conditions = append(rule.Conditions, source.Condition{Words: part.noun + part.value, Holds: func(r source.Request) (bool, error) {
			if parts := strings.Split(r.Path, "/"); len(parts) == 3 { // A call's path is /SERVICE/METHOD.
				return valueMatch{Type: call.Type, Value: part.value}.takes(parts[i+1])
			}
			return false, nil
		}})
	}
	return rule
}

func (m match) headers() []source.Condition {
	return conditions("the header ", m.Headers, textproto.CanonicalMIMEHeaderKey, func(r source.Request) map[string][]string { return r.Header })
}

func (m match) parameters() []source.Condition {
	return conditions("the query parameter ", m.QueryParams, strings.Clone, func(r source.Request) map[string][]string { return r.Query })
}

// conditions keeps the first entry for each name, as the API demands.
func conditions(noun string, written []valueMatch, canonical func(string) string, in func(source.Request) map[string][]string) (all []source.Condition) {
	seen := map[string]bool{}
	for _, one := range written {
		name := canonical(one.Name)
		if seen[name] {
			continue
		}
		seen[name] = true
		all = append(all, source.Condition{
			Words: noun + one.Name, Values: cmp.Or(one.Type, "Exact") + " " + one.Value,
			Holds: func(r source.Request) (bool, error) { return one.takesAny(in(r)[name]) },
		})
	}
	return all
}

// takesAny is in doubt about a header or a parameter that is repeated, which the API leaves to the controller.
func (v valueMatch) takesAny(values []string) (may bool, doubt error) {
	if len(values) == 1 {
		return v.takes(values[0])
	}
	for _, value := range values {
		if may, _ := v.takes(value); may {
			return true, errRepeated
		}
	}
	return false, nil
}

// takes is sure of a pattern only if it matches the whole text, since some controllers are content with a part.
func (v valueMatch) takes(text string) (may bool, doubt error) {
	if v.Type != regularExpression {
		return text == v.Value, nil
	}
	pattern, err := regexp.Compile(v.Value)
	if err != nil {
		return true, source.ErrOwnPattern
	}
	pattern.Longest()
	found := pattern.FindStringIndex(text)
	if found == nil || found[1]-found[0] == len(text) {
		return found != nil, nil
	}
	return true, source.ErrOwnPattern
}
