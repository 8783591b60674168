package api

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"
)

// describe gives a line for each fact about a package that a user's code can depend
// on, so that a compatible change only adds lines.
func describe(p *types.Package) []string {
	d := describer{of: p}
	for _, name := range p.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch object := p.Scope().Lookup(name).(type) {
		case *types.Const:
			d.add(name, "const %s = %s", d.text(object.Type()), object.Val().ExactString())
		case *types.Var:
			d.add(name, "var %s", d.text(object.Type()))
		case *types.Func:
			d.add(name, "%s", d.text(object.Type()))
		case *types.TypeName:
			d.addType(name, types.Unalias(object.Type()))
		}
	}
	return d.lines
}

type describer struct {
	of    *types.Package
	lines []string
}

func (d *describer) add(name, format string, args ...any) {
	d.lines = append(d.lines, short(d.of.Path())+"."+name+" "+fmt.Sprintf(format, args...))
}

func (d *describer) addType(name string, t types.Type) {
	kind := "type"
	if named, ok := t.(*types.Named); ok {
		kind += d.typeParameters(named.TypeParams())
	}
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		d.add(name, "%s struct", kind)
		d.addFields(name, underlying)
	case *types.Interface:
		d.add(name, "%s %s", kind, d.demands(underlying))
	default:
		d.add(name, "%s %s", kind, d.text(underlying))
	}
	// A value's methods are listed twice, so that to need a pointer is to lose a line.
	for receiver, set := range map[string]types.Type{"method": t, "pointer method": types.NewPointer(t)} {
		for method := range types.NewMethodSet(set).Methods() {
			if method.Obj().Exported() {
				d.add(name+"."+method.Obj().Name(), "%s%s", receiver, strings.TrimPrefix(d.text(method.Type()), "func"))
			}
		}
	}
}

// addFields includes those that a struct embeds.
func (d *describer) addFields(name string, s *types.Struct) {
	for i := range s.NumFields() {
		field := s.Field(i)
		if field.Exported() {
			d.add(name+"."+field.Name(), "field %s", strings.TrimSpace(d.text(field.Type())+" "+s.Tag(i)))
		}
		inner := field.Type()
		if pointer, ok := inner.(*types.Pointer); ok {
			inner = pointer.Elem()
		}
		if inner, ok := inner.Underlying().(*types.Struct); ok && field.Embedded() && inner != s {
			d.addFields(name, inner)
		}
	}
}

// demands puts all that an interface asks for on one line, which a new method changes.
func (d *describer) demands(i *types.Interface) string {
	if !i.IsMethodSet() {
		return d.text(i)
	}
	var names []string
	for method := range i.Methods() {
		if !method.Exported() {
			return "interface that only this package implements"
		}
		names = append(names, method.Name())
	}
	return "interface{" + strings.Join(names, "; ") + "}"
}

// text leaves out the names of parameters, on which no caller depends.
func (d *describer) text(t types.Type) string {
	signature, ok := t.(*types.Signature)
	if !ok {
		return types.TypeString(t, func(p *types.Package) string {
			if p == d.of {
				return ""
			}
			return short(p.Path())
		})
	}
	list := func(tuple *types.Tuple) (texts []string) {
		for v := range tuple.Variables() {
			texts = append(texts, d.text(v.Type()))
		}
		return texts
	}
	in, out := list(signature.Params()), strings.Join(list(signature.Results()), ", ")
	if signature.Variadic() {
		in[len(in)-1] = "..." + strings.TrimPrefix(in[len(in)-1], "[]")
	}
	if signature.Results().Len() > 1 {
		out = "(" + out + ")"
	}
	return strings.TrimSpace("func" + d.typeParameters(signature.TypeParams()) + "(" + strings.Join(in, ", ") + ") " + out)
}

func (d *describer) typeParameters(list *types.TypeParamList) string {
	var texts []string
	for parameter := range list.TypeParams() {
		texts = append(texts, parameter.Obj().Name()+" "+d.text(parameter.Constraint()))
	}
	if texts == nil {
		return ""
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

func TestOnlyABreakingChangeLosesALine(t *testing.T) {
	const source = `package p
		const (First Kind = iota; Second)
		var Err error
		type Kind int
		func (Kind) String() string { return "" }
		type Options struct { Size int; inner }
		type inner struct { Depth int }
		type Model struct { hook func() }
		func (*Model) Close() error { return nil }
		type Scorer interface { Score(text string) float64 }
		type Sealed interface { sealed() }
		type Count interface { int | string }
		func Open[T any](name T, more ...int) {}`
	lines := func(source string) []string {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "", source, 0)
		if err != nil {
			t.Fatal(err)
		}
		p, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return describe(p)
	}
	for _, change := range []struct {
		from, to string
		breaks   bool
	}{
		{"var Err", "var err", true},
		{"iota;", "iota; Between;", true},
		{"Kind int", "Kind uint8", true},
		{"(Kind) String", "(*Kind) String", true},
		{"Size int", "Size int64", true},
		{"Depth int", "depth int", true},
		{"Size int", "Size int; Names []string", false},
		{"float64 }", "float64; Name() string }", true},
		{"float64 }", "float64; hidden() }", true},
		{"text string", "text []byte", true},
		{"int | string", "int", true},
		{"T any", "T comparable", true},
		{"...int", "[]int", true},
		{"Second", "Second; Third", false},
		{"Size int", "Size, Width int", false},
		{"(*Model) Close", "(Model) Close", false},
		{"sealed()", "sealed(); Name() string", false},
		{"text string", "prompt string", false},
	} {
		changed := strings.Replace(source, change.from, change.to, 1)
		if gone := without(lines(source), lines(changed)); changed == source || len(gone) > 0 != change.breaks {
			t.Errorf("%+v lost %q", change, slices.Sorted(slices.Values(gone)))
		}
	}
}
