package project

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	goSnippet    = regexp.MustCompile("(?s)```go\n(.*?)```")
	outputMarker = regexp.MustCompile(`// Output:(\s*//)?`)
	localLink    = regexp.MustCompile(`\]\(([^):#]+)[)#]`)
)

func squeeze(code string) string {
	return strings.Join(strings.Fields(outputMarker.ReplaceAllString(code, "//")), " ")
}

func TestEverySnippetInTheDocsIsCompiled(t *testing.T) {
	var compiled []string
	for _, name := range filesEndingIn(t, ".go") {
		if strings.Contains(name, "example") {
			compiled = append(compiled, squeeze(read(t, name)))
		}
	}
	for _, name := range filesEndingIn(t, ".md") {
		for _, snippet := range goSnippet.FindAllStringSubmatch(read(t, name), -1) {
			// A snippet may join several passages, with a blank line between them.
			for passage := range strings.SplitSeq(snippet[1], "\n\n") {
				if !slices.ContainsFunc(compiled, func(file string) bool { return strings.Contains(file, squeeze(passage)) }) {
					t.Errorf("%s shows code that is in no example:\n%s", name, passage)
				}
			}
		}
	}
}

func TestLinksInTheDocsResolve(t *testing.T) {
	for _, name := range filesEndingIn(t, ".md") {
		prose := goSnippet.ReplaceAllString(read(t, name), "")
		prose = regexp.MustCompile("`[^`\n]*`").ReplaceAllString(prose, "")
		for _, link := range localLink.FindAllStringSubmatch(prose, -1) {
			if _, err := fs.Stat(repository, path.Join(path.Dir(name), link[1])); err != nil {
				t.Errorf("%s links to %s: %v", name, link[1], err)
			}
		}
	}
}
