package externaldns

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/migrate"
)

const variablePrefix = "EXTERNAL_DNS_"

// settings are the values of the flags that were given, known or not. A switch is "true" or "false".
// An unknown flag has a value only if it comes from a variable.
type settings map[string][]migrate.Value

// readSettings follows kingpin, external-dns's parser. Its errors never quote an argument, which may be a credential.
func readSettings(container corev1.Container, env migrate.Environment) (settings, error) {
	words := container.Args
	if len(container.Command) > 0 {
		if !strings.Contains(path.Base(container.Command[0]), programName) || strings.HasSuffix(container.Command[0], ".sh") {
			return nil, errors.New("another program starts external-dns, so its flags are unknown; " +
				"write them as args in a copy of the Deployment, and give that with -f")
		}
		words = slices.Concat(container.Command[1:], words)
	}
	given := settings{}
	if err := given.addArguments(words, env); err != nil {
		return nil, err
	}
	return given, given.addVariables(env)
}

// argument is a word of the command line: a flag, a flag with its value, or a bare value.
type argument struct {
	flag  string
	value *migrate.Value
}

var flagWord = regexp.MustCompile(`(?s)^--([\w-]+)(=.*)?$`)

// split cuts before it expands, so that --flag=$(NAME) remembers the Secret behind NAME.
func split(word string, env migrate.Environment) argument {
	expand := env.Expand
	parts := flagWord.FindStringSubmatch(word)
	if parts == nil {
		whole := env.Expand(word)
		if parts = flagWord.FindStringSubmatch(whole.Text); parts == nil || whole.Unknown != nil {
			return argument{value: &whole}
		}
		expand = func(text string) migrate.Value { return migrate.Value{Text: text} }
	}
	if parts[2] == "" {
		return argument{flag: parts[1]}
	}
	return argument{flag: parts[1], value: new(expand(parts[2][1:]))}
}

func (s settings) addArguments(words []string, env migrate.Environment) error {
	for at := 0; at < len(words); at++ {
		if words[at] == "--" && at == len(words)-1 {
			break
		}
		arg := split(words[at], env)
		if arg.flag == "" {
			if arg.value.Unknown != nil {
				return fmt.Errorf("argument %d is unknown: %w", at+1, arg.value.Unknown)
			}
			return fmt.Errorf("argument %d is not a flag; write each as --name=value, also those that an @file holds", at+1)
		}
		if name, negated := strings.CutPrefix(arg.flag, "no-"); flags[name].shape == toggle {
			if arg.value != nil {
				return fmt.Errorf("external-dns does not start with a value for --%s; write --%[1]s or --no-%[1]s", name)
			}
			arg = argument{name, &migrate.Value{Text: strconv.FormatBool(!negated)}}
		}
		if arg.value == nil && at+1 < len(words) {
			if next := split(words[at+1], env); next.flag == "" && !strings.HasPrefix(next.value.Text, "-") && !strings.HasPrefix(next.value.Text, "@") {
				arg.value = next.value
				at++
			}
		}
		if err := s.add(arg); err != nil {
			return err
		}
	}
	return nil
}

func (s settings) add(arg argument) error {
	known, isKnown := flags[arg.flag]
	switch {
	case !isKnown:
		s[arg.flag] = nil
	case arg.value == nil:
		return fmt.Errorf("--%s has no value; write --%[1]s=VALUE", arg.flag)
	case len(s[arg.flag]) > 0 && known.shape != repeated && s[arg.flag][0] != *arg.value:
		return fmt.Errorf("external-dns does not start with --%s given twice; remove one", arg.flag)
	default:
		s[arg.flag] = append(s[arg.flag], withoutPlaceholder(*arg.value))
	}
	return nil
}

var placeholder = regexp.MustCompile(`\$\{([A-Za-z_]\w*)`)

// withoutPlaceholder makes a value unknown that still has one of Flux's variables, as a chart's values may.
func withoutPlaceholder(value migrate.Value) migrate.Value {
	if found := placeholder.FindStringSubmatch(value.Text); found != nil && value.Secret == "" {
		value.Unknown = fmt.Errorf("${%s} is not set; give it with --var %[1]s=VALUE", found[1])
	}
	return value
}

var lineBreak = regexp.MustCompile(`\r?\n`)

// addVariables fills in the flags that the command line left out.
func (s settings) addVariables(env migrate.Environment) error {
	var faults []string
	for variable, set := range env {
		rest, ours := strings.CutPrefix(variable, variablePrefix)
		name := strings.ToLower(strings.ReplaceAll(rest, "_", "-"))
		_, overridden := s[name]
		if !ours || overridden || set.Empty() || rest != strings.ToUpper(strings.ReplaceAll(rest, "-", "_")) {
			continue
		}
		switch shape := flags[name].shape; {
		case shape == repeated && set.Unknown == nil:
			lines := lineBreak.Split(set.Text, -1)
			if lines[len(lines)-1] == "" {
				lines = lines[:len(lines)-1]
			}
			for _, set.Text = range lines {
				s[name] = append(s[name], set)
			}
		case shape == toggle && set.Unknown == nil:
			on, err := strconv.ParseBool(set.Text)
			if err != nil {
				faults = append(faults, variable)
			}
			s[name] = []migrate.Value{{Text: strconv.FormatBool(on)}}
		default:
			s[name] = []migrate.Value{set}
		}
	}
	if len(faults) > 0 {
		return fmt.Errorf("external-dns does not start unless %s is true or false", slices.Min(faults))
	}
	return nil
}
