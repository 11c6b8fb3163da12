package ingress

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/textproto"
	"regexp"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/source"
)

// The AWS Load Balancer Controller's name in an IngressClass, and the prefix of its annotations.
const albController, albPrefix = "ingress.k8s.aws/alb", "alb.ingress.kubernetes.io/"

var errClientAddress = errors.New("it depends on the client's address")

// albCondition is an item of the annotation conditions.SERVICE. It sets the one config that its Field names.
type albCondition struct {
	Field  string    `json:"field"`
	Host   albValues `json:"hostHeaderConfig"`
	Path   albValues `json:"pathPatternConfig"`
	Method albValues `json:"httpRequestMethodConfig"`
	Header albValues `json:"httpHeaderConfig"`
	Query  struct {
		Values []struct{ Key, Value string }
	} `json:"queryStringConfig"`
}

// albValues are alternatives. Values may hold * and ?.
type albValues struct {
	HTTPHeaderName      string
	Values, RegexValues []string
}

// addALBRule adds the rule of one path, which is in the Ingress's rule with this index.
// A condition on the host or the path adds alternatives to the Ingress's own, and any other narrows the rule.
func (b *routeBuilder) addALBRule(index int, host string, to networkingv1.IngressBackend, rule source.Rule) {
	rule.Rank = b.albRank(index, rule)
	hosts, paths := source.AppendNonEmpty(nil, host), albValues{}
	conditions, err := b.albConditions(to)
	if err != nil {
		rule.Conditions = append(rule.Conditions, source.Doubtful("", err))
	}
	for _, condition := range conditions {
		switch condition.Field {
		case "host-header":
			hosts = append(hosts, condition.Host.Values...)
			if len(condition.Host.RegexValues) > 0 {
				rule.Conditions = append(rule.Conditions, condition.Host.on("a pattern for the host", true, func(r source.Request) []string { return []string{r.Host} }))
			}
		case "path-pattern":
			paths = condition.Path
		default:
			rule.Conditions = append(rule.Conditions, condition.narrowing())
		}
	}
	if len(hosts) == 0 {
		hosts = []string{dnsname.AnyHost}
	}
	for _, name := range hosts {
		route := b.route(name)
		route.Rules, route.OneLabelWildcard = append(route.Rules, b.albPaths(rule, paths)...), false
		if len(b.common.Addresses) > 0 || b.full.Annotations[albPrefix+"group.name"] != "" { // Otherwise it is not known which Ingresses share an ALB.
			route.HostOrder = source.RankOnly
		}
		route.NoRecord = !slices.ContainsFunc(b.full.Spec.Rules, func(own networkingv1.IngressRule) bool { return strings.EqualFold(own.Host, name) })
	}
}

func (b *routeBuilder) albConditions(to networkingv1.IngressBackend) (conditions []albCondition, err error) {
	if to.Service == nil {
		return nil, nil
	}
	key := albPrefix + "conditions." + to.Service.Name
	if text, found := b.full.Annotations[key]; found && json.Unmarshal([]byte(text), &conditions) != nil {
		return nil, fmt.Errorf("the annotation %s is not a JSON list of conditions", key)
	}
	return conditions, nil
}

// albRank goes by the group's order, the Ingress's name, the order of its rules, and then by the path's type and a prefix's length.
func (b *routeBuilder) albRank(index int, rule source.Rule) []int {
	order, _ := strconv.Atoi(b.full.Annotations[albPrefix+"group.order"])
	rank := []int{-order}
	for _, letter := range b.full.Namespace + "/" + b.full.Name + "\x00" {
		rank = append(rank, -int(letter))
	}
	return append(rank, -index, source.RankIf(rule.Type == source.Exact), source.RankIf(rule.Type == source.Prefix)*(len(rule.Path)+1))
}

// albPaths returns a rule for its own path, and one for the further ones.
func (b *routeBuilder) albPaths(rule source.Rule, further albValues) (rules []source.Rule) {
	switch byRegex, _ := strconv.ParseBool(b.full.Annotations[albPrefix+"use-regex-path-match"]); {
	case rule.Type != source.ImplementationSpecific:
		rules = append(rules, rule)
	case rule.Path != "" && byRegex:
		further.RegexValues = append([]string{rule.Path[1:]}, further.RegexValues...)
	case rule.Path != "":
		further.Values = append([]string{rule.Path}, further.Values...)
	case len(further.Values)+len(further.RegexValues) == 0:
		further.Values = []string{"/*"}
	}
	if rule.Path = strings.Join(slices.Concat(further.Values, further.RegexValues), " or "); rule.Path != "" {
		onPath := further.on("", false, func(r source.Request) []string { return []string{r.Path} })
		rule.Type, rule.Conditions = source.Expression, append(slices.Clip(rule.Conditions), onPath)
		for _, glob := range further.Values {
			rule.Alternatives = append(rule.Alternatives, strings.TrimSuffix(glob, "*"))
		}
		rule.Alternatives = append(rule.Alternatives, further.RegexValues...)
		rules = append(rules, rule)
	}
	return rules
}

func (c albCondition) narrowing() source.Condition {
	switch c.Field {
	case "http-header":
		name := textproto.CanonicalMIMEHeaderKey(c.Header.HTTPHeaderName)
		return c.Header.on("the header "+name, true, func(r source.Request) []string { return r.Header[name] })
	case "http-request-method":
		return c.Method.on("the method "+strings.Join(c.Method.Values, " or "), false, func(r source.Request) []string { return []string{r.Method} })
	case "query-string":
		return source.Condition{Words: "a query parameter", Holds: func(r source.Request) (bool, error) { return c.takesQuery(r), nil }}
	case "source-ip":
		return source.Doubtful("some clients' addresses", errClientAddress)
	}
	return source.Doubtful("", fmt.Errorf("the condition %.40q is not known", c.Field))
}

func (c albCondition) takesQuery(request source.Request) bool {
	for _, pair := range c.Query.Values {
		for key, values := range request.Query {
			if (pair.Key == "" || albGlob(pair.Key, true).MatchString(key)) && slices.ContainsFunc(values, albGlob(pair.Value, true).MatchString) {
				return true
			}
		}
	}
	return false
}

// on returns the condition that one of a request's texts fits one of the values.
func (v albValues) on(words string, anyCase bool, texts func(source.Request) []string) source.Condition {
	return source.Condition{Words: words, Holds: func(r source.Request) (may bool, doubt error) {
		if slices.ContainsFunc(v.Values, func(value string) bool { return slices.ContainsFunc(texts(r), albGlob(value, anyCase).MatchString) }) {
			return true, nil
		}
		return slices.ContainsFunc(v.RegexValues, func(value string) bool {
			pattern, err := regexp.Compile("(?i)" + value)
			return err != nil || slices.ContainsFunc(texts(r), pattern.MatchString)
		}), source.ErrOwnPattern
	}}
}

var albWildcards = strings.NewReplacer(`\*`, ".*", `\?`, ".")

func albGlob(value string, anyCase bool) *regexp.Regexp {
	expression := "^" + albWildcards.Replace(regexp.QuoteMeta(strings.ToValidUTF8(value, "?"))) + "$"
	if anyCase {
		expression = "(?i)" + expression
	}
	return regexp.MustCompile(expression) // All but the wildcards is quoted.
}
