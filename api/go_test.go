package api

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/sapwood/sapwood"

var (
	internal = regexp.MustCompile(`\binternal[/.]|/internal$`)
	// plumbing is importable, and says that it is not for users.
	plumbing = regexp.MustCompile(`^(bench|cgo|kernels)(/|$)`)
)

// A listedPackage is what go list says of one.
type listedPackage struct {
	ImportPath, Name, Dir, Export     string
	GoFiles, CgoFiles, IgnoredGoFiles []string
}

func (p listedPackage) isPublic() bool {
	ours := p.ImportPath == module || strings.HasPrefix(p.ImportPath, module+"/")
	return ours && p.Name != "main" && !internal.MatchString(p.ImportPath) && len(p.GoFiles)+len(p.CgoFiles) > 0
}

func TestGoPackagesKeepTheirAPI(t *testing.T) {
	dependOnSource(t)
	var public []listedPackage
	compiled := map[string]string{}
	listed := output(t, "go", "list", "-export", "-deps", "-json=ImportPath,Name,Dir,Export,GoFiles,CgoFiles,IgnoredGoFiles", "./...")
	for decoder := json.NewDecoder(bytes.NewReader(listed)); decoder.More(); {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		if compiled[p.ImportPath] = p.Export; p.isPublic() {
			public = append(public, p)
		}
	}

	imports := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	var promises, others []string
	for _, p := range public {
		if plumbing.MatchString(short(p.ImportPath)) {
			others = append(others, declared(t, p, slices.Concat(p.GoFiles, p.CgoFiles, p.IgnoredGoFiles))...)
			continue
		}
		checked, err := imports.Import(p.ImportPath)
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range describe(checked) {
			if internal.MatchString(line) { // nobody outside can name its types
				others = append(others, line)
			} else {
				promises = append(promises, line)
			}
		}
		promises = append(promises, declared(t, p, p.IgnoredGoFiles)...)
	}
	check(t, "go.txt", promises, promised)
	check(t, "plumbing.txt", others, free)
}

// declared names what files export, each with its build constraint. It only parses
// them, so it needs no headers for the tags cuda and whispercpp.
func declared(t *testing.T, p listedPackage, files []string) (lines []string) {
	for _, name := range files {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, name), nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		constraint := ""
		for _, comments := range file.Comments {
			if tags, ok := strings.CutPrefix(comments.List[0].Text, "//go:build "); ok {
				constraint = " [" + tags + "]"
			}
		}
		for _, name := range exportedNames(file) {
			lines = append(lines, short(p.ImportPath)+"."+name+constraint)
		}
	}
	return lines
}

// exportedNames gives a method as Type.Method.
func exportedNames(file *ast.File) (names []string) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.TypeSpec:
			names = append(names, node.Name.Name)
		case *ast.ValueSpec:
			for _, name := range node.Names {
				names = append(names, name.Name)
			}
		case *ast.FuncDecl:
			if node.Recv == nil {
				names = append(names, node.Name.Name)
			} else if node.Name.IsExported() {
				names = append(names, firstName(node.Recv.List[0].Type)+"."+node.Name.Name)
			}
		}
		return false
	})
	return slices.DeleteFunc(names, func(name string) bool { return !token.IsExported(name) })
}

func firstName(expression ast.Expr) string {
	for node := range ast.Preorder(expression) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}

// short is a package's path within the module.
func short(path string) string {
	if path == module {
		return "sapwood"
	}
	return strings.TrimPrefix(path, module+"/")
}
