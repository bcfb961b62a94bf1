package summary_test

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/internal/summary"
)

func TestTheFirstOfEachCodeIsLoggedAndTheRestAreCountedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lines := make(chan string, 10)
		c := summary.Counter{Report: func(code string, count int) { lines <- fmt.Sprint(code, "+", count) }}
		happen := func(codes ...string) {
			for _, code := range codes {
				if c.First(code) {
					lines <- code
				}
			}
		}
		happen("a", "a", "b", "a")
		time.Sleep(11 * time.Second)
		happen("a", "a")
		c.Flush()
		c.Flush()
		time.Sleep(time.Minute)
		synctest.Wait()
		close(lines)
		var got []string
		for line := range lines {
			got = append(got, line)
		}
		if want := []string{"a", "b", "a+2", "a", "a+1"}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
