package staunchhttp_test

import (
	"testing"

	"github.com/staunch/staunch/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
