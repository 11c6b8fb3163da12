// Package rule reads the rules of Traefik's routers, such as Host(`a.example`) && PathPrefix(`/api`).
// test/integration/traefik holds it against the real program.
package rule

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Syntax says which matchers a rule may use. The zero value is that of HTTP routers in Traefik v3.
type Syntax struct{ TCP, V2 bool }

// Rule is one that Traefik accepts.
type Rule struct {
	text string
	tcp  bool
	root *node
}

// node is an && or || of two others, or else one matcher. Each ! has been moved down to the matchers.
type node struct {
	operator    token.Token
	left, right *node

	matcher
	negated bool
}

const maxLength = 64 << 10

// ErrTooLarge is for a rule that Traefik may well accept.
var ErrTooLarge = fmt.Errorf("the rule is over Portico's limit of %d KiB; split it", maxLength>>10)

// Parse says why Traefik would reject a rule.
func Parse(text string, syntax Syntax) (*Rule, error) {
	if len(text) > maxLength {
		return nil, ErrTooLarge
	}
	expression, err := parser.ParseExpr(text)
	if err != nil {
		return nil, fmt.Errorf("it is no expression: %w", err)
	}
	root, err := syntax.build(expression, false)
	if err != nil {
		return nil, err
	}
	return &Rule{text, syntax.TCP, root}, nil
}

func (s Syntax) build(expression ast.Expr, negated bool) (*node, error) {
	switch e := ast.Unparen(expression).(type) {
	case *ast.CallExpr:
		called, err := s.call(e)
		return &node{matcher: called, negated: negated}, err
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return s.build(e.X, !negated)
		}
	case *ast.BinaryExpr:
		if e.Op == token.LAND || e.Op == token.LOR {
			return s.join(e, negated)
		}
	}
	return nil, fmt.Errorf("at character %d there is neither a matcher nor matchers joined by && or ||", expression.Pos())
}

func (s Syntax) join(e *ast.BinaryExpr, negated bool) (_ *node, err error) {
	joined := &node{operator: token.LOR}
	if (e.Op == token.LAND) != negated {
		joined.operator = token.LAND
	}
	if joined.left, err = s.build(e.X, negated); err == nil {
		joined.right, err = s.build(e.Y, negated)
	}
	return joined, err
}

func (s Syntax) call(e *ast.CallExpr) (matcher, error) {
	name, named := e.Fun.(*ast.Ident)
	if !named {
		return matcher{}, fmt.Errorf("at character %d there is no name of a matcher", e.Pos())
	}
	known, found := s.lookup(name.Name)
	if !found {
		return matcher{}, fmt.Errorf("there is no matcher %.40s; use %s", name.Name, strings.Join(slices.Sorted(maps.Keys(matchers[s])), ", "))
	}
	values, err := texts(e.Args)
	switch {
	case err != nil:
	case len(values) < known.least:
		err = fmt.Errorf("it has %d values, and needs %d", len(values), known.least)
	case len(values) > known.most:
		err = fmt.Errorf("it has %d values, and takes %d; join several matchers with || or &&", len(values), known.most)
	default:
		built := matcher{name: strings.ToLower(name.Name), subject: known.subject, values: values}
		if err = known.compile(&built); err == nil {
			return built, nil
		}
	}
	return matcher{}, fmt.Errorf("%s: %w", name.Name, err)
}

// lookup takes a name as it is, in one case, or with only its first letter in upper case.
func (s Syntax) lookup(written string) (definition, bool) {
	for name, known := range matchers[s] {
		lower := strings.ToLower(name)
		if slices.Contains([]string{name, lower, strings.ToUpper(name), name[:1] + lower[1:]}, written) {
			return known, true
		}
	}
	return definition{}, false
}

func texts(arguments []ast.Expr) (values []string, err error) {
	for _, argument := range arguments {
		literal, ok := argument.(*ast.BasicLit)
		if !ok || literal.Kind != token.STRING {
			return nil, errors.New("put each value in backticks or double quotes")
		}
		value, _ := strconv.Unquote(literal.Value) // The parser has checked it.
		if value == "" {
			return nil, errors.New("a value is empty")
		}
		values = append(values, value)
	}
	return values, nil
}
