package staunchtest_test

import (
	"testing"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/staunchtest"
)

func ExampleStableCodes() {
	var catalog *fault.Catalog // the service's own
	_ = func(t *testing.T) {   // a test
		staunchtest.StableCodes(t, catalog, "testdata/errors.json")
	}
}
