package staunchtest_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/staunch/staunch/dictionary"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/staunchtest"
)

// spy is a test whose failures are only noted.
type spy struct {
	testing.TB
	failures string
}

func (s *spy) Errorf(format string, args ...any) { s.failures += fmt.Sprintf(format+"\n", args...) }

func failuresOf(t *testing.T, catalog *fault.Catalog, path string) string {
	s := &spy{TB: t}
	staunchtest.StableCodes(s, catalog, path)
	return s.failures
}

func catalogOf(t *testing.T, typeBase string, entry fault.Entry) *fault.Catalog {
	catalog, err := fault.NewCatalog(fault.Config{TypeBase: typeBase, Rules: []fault.Rule{fault.Is(io.EOF, entry)}})
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func fileOf(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "errors.json")
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantContent(t *testing.T, path string, want []byte) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the file holds %.200q, %v", got, err)
	}
}

var paid = fault.Entry{Code: "paid", Kind: fault.FailedPrecondition}

func TestEachKindOfBreakFailsAndLeavesTheFile(t *testing.T) {
	published := dictionary.JSON(catalogOf(t, "/errors/", paid))
	for says, catalog := range map[string]*fault.Catalog{
		`"paid" is gone; to retire`: catalogOf(t, "/errors/", fault.Entry{Code: "settled", Kind: paid.Kind}),
		"now means (already_exists": catalogOf(t, "/errors/", fault.Entry{Code: "paid", Kind: fault.AlreadyExists}),
		"status 422":                catalogOf(t, "/errors/", fault.Entry{Code: "paid", Kind: paid.Kind, Status: 422}),
		"retryable true":            catalogOf(t, "/errors/", fault.Entry{Code: "paid", Kind: paid.Kind, Transient: true}),
		"type /problems/paid":       catalogOf(t, "/problems/", paid),
		"type about:blank":          catalogOf(t, "", paid),
	} {
		path := fileOf(t, published)
		if got := failuresOf(t, catalog, path); !strings.Contains(got, says) {
			t.Errorf("want a failure that says %s; got %q", says, got)
		}
		wantContent(t, path, published)
	}
}

func TestHarmlessChangesPassAndUpdateTheFile(t *testing.T) {
	for name, c := range map[string]struct{ was, now *fault.Catalog }{
		"new code":    {nil, catalogOf(t, "", paid)},
		"new message": {catalogOf(t, "", paid), catalogOf(t, "", fault.Entry{Code: "paid", Kind: paid.Kind, Message: "Paid."})},
		"first types": {catalogOf(t, "", paid), catalogOf(t, "/errors/", paid)},
	} {
		path := fileOf(t, dictionary.JSON(c.was))
		if got := failuresOf(t, c.now, path); got != "" {
			t.Errorf("%s: %s", name, got)
		}
		wantContent(t, path, dictionary.JSON(c.now))
	}
}

func TestAFileSavedOnWindowsPassesUntouched(t *testing.T) {
	saved := append([]byte("\uFEFF"), bytes.ReplaceAll(dictionary.JSON(nil), []byte("\n"), []byte("\r\n"))...)
	path := fileOf(t, saved)
	staunchtest.StableCodes(t, nil, path)
	wantContent(t, path, saved)
}

func TestAMissingFileIsWrittenAndFailsOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "testdata", "errors.json")
	if got := failuresOf(t, nil, path); !strings.Contains(got, "commit it") {
		t.Errorf("got %q", got)
	}
	staunchtest.StableCodes(t, nil, path)
}

func TestAnUnreadableFileFailsAndIsKept(t *testing.T) {
	for content, says := range map[string]string{
		"": "unexpected end", "[]": "no codes", "null": "no codes", "{}": "cannot unmarshal",
		"[\n<<<<<<< HEAD\n]": "line 2", `[{"code":"paid","kind":"settled"}]`: `"settled"`,
	} {
		path := fileOf(t, []byte(content))
		if got := failuresOf(t, nil, path); !strings.Contains(got, says) || !strings.Contains(got, path) {
			t.Errorf("%q: got %q, want %q", content, got, says)
		}
		wantContent(t, path, []byte(content))
	}
	if failuresOf(t, nil, t.TempDir()) == "" {
		t.Error("a directory passed")
	}
}

func TestAFileThatCannotBeUpdatedFails(t *testing.T) {
	path := fileOf(t, dictionary.JSON(nil))
	if err := os.Chmod(path, 0o444); err != nil || os.Geteuid() == 0 {
		t.Skip("no file is read-only to this user")
	}
	if got := failuresOf(t, catalogOf(t, "", paid), path); !strings.Contains(got, "up to date") {
		t.Errorf("got %q", got)
	}
}
