package evict_test

import (
	"cmp"
	"testing"

	"github.com/staunch/staunch/internal/evict"
)

func TestOnlyANewKeyEvictsAndTheLowestGoFirst(t *testing.T) {
	for _, limit := range []int{1, 2, 50} {
		m := map[int]int{}
		for key := range 200 {
			evict.MakeRoom(m, key, limit, cmp.Compare)
			m[key] = key
			size := len(m)
			evict.MakeRoom(m, key, limit, cmp.Compare)
			if _, kept := m[key-size+1]; !kept || len(m) != size || size > limit || size < min(key, limit*9/10) {
				t.Fatalf("with a limit of %d, after key %d: %v", limit, key, m)
			}
		}
	}
}
