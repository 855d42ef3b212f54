package measure

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm"

	"github.com/tunedb/tunedb/tunedb/tune"
)

const maxExprBytes = 4096

// Vars are the names that an expression may use.
type Vars map[string]any

// VarsOf returns a grid's extents as x, y and z, and a configuration's
// parameters. Dimensions that are not used count as 1.
func VarsOf(grid tune.Size, c tune.Config) Vars {
	vars := Vars{"x": max(grid[0], 1), "y": max(grid[1], 1), "z": max(grid[2], 1)}
	if c.HasLocal() {
		vars["local_x"], vars["local_y"], vars["local_z"] = 1, 1, 1
	}
	for name, value := range c.All() {
		vars.Set(name, value)
	}
	return vars
}

// Set gives a name a parameter's value.
func (v Vars) Set(name string, value tune.Value) {
	if n, isInt := value.Int(); isInt {
		v[name] = n
	} else if x, isFloat := value.Float(); isFloat {
		v[name] = x
	} else if value == tune.Bool(true) || value == tune.Bool(false) {
		v[name] = value == tune.Bool(true)
	} else {
		v[name] = value.String()
	}
}

// An Expr is an expression such as (local_x+2)*(local_y+2).
type Expr struct {
	text    string
	names   []string
	program *vm.Program
}

// ParseExpr reads an expression in which dividing whole numbers rounds toward zero, as in C.
func ParseExpr(text string) (*Expr, error) { return parseExpr(text, true) }

func parseExpr(text string, wholeDivision bool) (*Expr, error) {
	if len(text) > maxExprBytes {
		return nil, fmt.Errorf("an expression is longer than %d bytes", maxExprBytes)
	}
	visitor := &exprVisitor{wholeDivision: wholeDivision}
	options := []expr.Option{expr.DisableAllBuiltins(), expr.Function(divideName, divide), expr.Patch(visitor)}
	for _, name := range []string{"min", "max", "abs", "ceil", "floor"} {
		options = append(options, expr.EnableBuiltin(name))
	}
	program, err := expr.Compile(text, options...)
	if err != nil {
		return nil, exprError(text, err)
	}
	return &Expr{text, visitor.names, program}, nil
}

// exprError keeps the first line of an error; the others repeat the expression.
func exprError(text string, err error) error {
	reason, _, _ := strings.Cut(err.Error(), "\n")
	return fmt.Errorf("expression %.80q: %s", text, reason)
}

// An exprVisitor notes the names that an expression uses, and replaces its divisions.
type exprVisitor struct {
	wholeDivision bool
	names         []string
}

const divideName = "_divide"

func (v *exprVisitor) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if n.Value != divideName {
			v.names = append(v.names, n.Value)
		}
	case *ast.BinaryNode:
		if n.Operator == "/" && v.wholeDivision {
			ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: divideName}, Arguments: []ast.Node{n.Left, n.Right}})
		}
	}
}

func divide(operands ...any) (any, error) {
	x, xIsNumber := asFloat(operands[0])
	y, yIsNumber := asFloat(operands[1])
	if !xIsNumber || !yIsNumber || y == 0 {
		return nil, fmt.Errorf("cannot divide %v by %v", operands[0], operands[1])
	}
	a, aIsInt := operands[0].(int)
	if b, bIsInt := operands[1].(int); aIsInt && bIsInt {
		return a / b, nil
	}
	return x / y, nil
}

func asFloat(value any) (float64, bool) {
	if n, isInt := value.(int); isInt {
		return float64(n), true
	}
	x, isFloat := value.(float64)
	return x, isFloat
}

func asInt(value any) (int, error) {
	if n, isInt := value.(int); isInt {
		return n, nil
	}
	if x, isFloat := value.(float64); isFloat && x == math.Trunc(x) && math.Abs(x) < 1<<63 {
		return int(x), nil
	}
	return 0, fmt.Errorf("%v is not a whole number", value)
}

// Names returns the names that the expression uses.
func (e *Expr) Names() []string { return e.names }

func (e *Expr) usesLocal() bool {
	return slices.ContainsFunc(e.names, func(name string) bool { return strings.HasPrefix(name, "local_") })
}

func (e *Expr) eval(vars Vars) (any, error) {
	for _, name := range e.names {
		if _, known := vars[name]; !known {
			return nil, exprError(e.text, fmt.Errorf("%s is none of %s", name, strings.Join(slices.Sorted(maps.Keys(vars)), ", ")))
		}
	}
	value, err := expr.Run(e.program, map[string]any(vars))
	if err != nil {
		return nil, exprError(e.text, err)
	}
	return value, nil
}

// Count evaluates the expression to a whole number above zero.
func (e *Expr) Count(vars Vars) (int, error) {
	value, err := e.eval(vars)
	if err != nil {
		return 0, err
	}
	n, err := asInt(value)
	if err == nil && n <= 0 {
		err = fmt.Errorf("%d is %w", n, ErrNotPositive)
	}
	if err != nil {
		return 0, fmt.Errorf("expression %.80q: %w", e.text, err)
	}
	return n, nil
}

// ErrNotPositive is the error of a count that comes to zero or less.
var ErrNotPositive = errors.New("not above zero")

// Holds evaluates the expression to true or false.
func (e *Expr) Holds(vars Vars) (bool, error) {
	value, err := e.eval(vars)
	holds, isBool := value.(bool)
	if err == nil && !isBool {
		err = exprError(e.text, fmt.Errorf("%v is neither true nor false", value))
	}
	return holds, err
}
