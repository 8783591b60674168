package api

import (
	"bytes"
	"encoding/json"
	"go/importer"
	"go/token"
	"io"
	"os"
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
	ImportPath, Name, Dir, Export string
	GoFiles, CgoFiles             []string
}

func (p listedPackage) isPublic() bool {
	ours := p.ImportPath == module || strings.HasPrefix(p.ImportPath, module+"/")
	return ours && p.Name != "main" && !internal.MatchString(p.ImportPath) && !plumbing.MatchString(short(p.ImportPath)) && len(p.GoFiles)+len(p.CgoFiles) > 0
}

func TestGoPackagesKeepTheirAPI(t *testing.T) {
	dependOnSource(t)
	var public []listedPackage
	compiled := map[string]string{}
	listed := output(t, "go", "list", "-export", "-deps", "-json=ImportPath,Name,Dir,Export,GoFiles,CgoFiles", "./...")
	for decoder := json.NewDecoder(bytes.NewReader(listed)); decoder.More(); {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		compiled[p.ImportPath] = p.Export
		if p.isPublic() {
			public = append(public, p)
		}
	}

	imports := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	var exported []string
	for _, p := range public {
		checked, err := imports.Import(p.ImportPath)
		if err != nil {
			t.Fatal(err)
		}
		// Nobody outside can name an internal type.
		exported = append(exported, slices.DeleteFunc(describe(checked), internal.MatchString)...)
	}
	manual := readManual(t)
	check(t, "go.txt", exported, func(line string) bool {
		name, _, _ := strings.Cut(line, " ") // such as engine.Options.Threads
		return manual.shows(strings.Split(name, ".")[1:]...)
	})
}

// short is a package's path within the module.
func short(path string) string {
	if path == module {
		return "sapwood"
	}
	return strings.TrimPrefix(path, module+"/")
}
