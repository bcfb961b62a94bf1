package main

import "testing"

func TestEveryContenderDoesItsWork(t *testing.T) {
	for _, r := range rows {
		for _, c := range r.contenders {
			t.Run(r.name+"/"+c.name, func(t *testing.T) {
				if !c.prepare(t.Cleanup)() {
					t.Error("the work went wrong")
				}
			})
		}
	}
}

// BenchmarkCost is for profiles; the command makes the comparisons.
func BenchmarkCost(b *testing.B) {
	for _, r := range rows {
		for _, c := range r.contenders {
			b.Run(r.name+"/"+c.name, func(b *testing.B) {
				work := c.prepare(b.Cleanup)
				for b.Loop() {
					work()
				}
			})
		}
	}
}
