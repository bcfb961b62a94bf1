package project

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/staunch/staunch"

var repository = os.DirFS("../..")

// A package may import from its own layer and those before it.
var layers = [][]string{
	{"fault", "sqlfault", "redact", "contract", "observe", "dictionary", "internal/accept", "internal/rate", "internal/evict", "internal/summary", "internal/mark", "internal/scope", "internal/usual", "internal/protect", "internal/backoff", "internal/strictjson", "internal/testkit", "internal/project"},
	{"boundary", "guard", "shed"},
	{"chaos"},
	{"."},
	{"staunchhttp", "staunchtest"},
	// Only the layers from here on may use more than the standard library.
	{"staunchgrpc"},
	{"examples", "e2e", "bench"},
}

const firstAdapterLayer = 5

func layerOf(dir string) (int, bool) {
	for i, layer := range layers {
		for _, name := range layer {
			if dir == name || strings.HasPrefix(dir, name+"/") {
				return i, true
			}
		}
	}
	return 0, false
}

func filesEndingIn(t *testing.T, suffix string) (names []string) {
	t.Helper()
	err := fs.WalkDir(repository, ".", func(name string, _ fs.DirEntry, err error) error {
		if name == ".git" || path.Base(name) == "testdata" {
			return fs.SkipDir
		}
		if strings.HasSuffix(name, suffix) {
			names = append(names, name)
		}
		return err
	})
	if err != nil || len(names) == 0 {
		t.Fatalf("found %d %s files: %v", len(names), suffix, err)
	}
	return names
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := fs.ReadFile(repository, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestPackagesKeepToTheirLayers(t *testing.T) {
	for _, name := range filesEndingIn(t, ".go") {
		layer, ok := layerOf(path.Dir(name))
		if !ok {
			t.Errorf("%s is in no layer", name)
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, read(t, name), parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			dir, ours := strings.CutPrefix(imported, module)
			host, _, _ := strings.Cut(imported, "/")
			if !ours && strings.Contains(host, ".") && layer < firstAdapterLayer {
				t.Errorf("%s imports %s, which is outside the standard library", name, imported)
			}
			// Tests may use the layers after theirs, short of the adapters.
			limit := layer
			if strings.HasSuffix(name, "_test.go") {
				limit = max(layer, firstAdapterLayer-1)
			}
			if other, _ := layerOf(path.Clean("./" + dir)); ours && other > limit {
				t.Errorf("%s imports %s, from a later layer", name, imported)
			}
		}
	}
}

func TestTheDomainOfTheShopImportsNothingOfOurs(t *testing.T) {
	checked := 0
	for _, name := range filesEndingIn(t, ".go") {
		if path.Dir(name) == "examples/shop/orders" && !strings.HasSuffix(name, "_test.go") {
			checked++
			if strings.Contains(read(t, name), module) {
				t.Errorf("%s imports Staunch", name)
			}
		}
	}
	if checked == 0 {
		t.Error("the shop has no domain package")
	}
}
