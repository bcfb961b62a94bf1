package shed

import "math"

// window is what has happened since the estimates were last brought up to date.
type window struct {
	start, counted  seconds
	requestSeconds  float64
	quickest        seconds // of the answers that may have queued
	service         seconds // summed over the answers
	answers, late   int
	refusals        int
	arrivalsPerRank [ranks]int
}

func (w *window) arrivals() (all int) {
	for _, n := range w.arrivalsPerRank {
		all += n
	}
	return all
}

// surplus returns by how many the arrivals exceed the answers, and how much of
// that chance explains.
func (w *window) surplus() (surplus, noise float64) {
	return float64(w.arrivals() - w.answers), math.Sqrt(float64(w.arrivals() + w.answers))
}

// measurement is a window's means.
type measurement struct {
	length, latency, service seconds
	rate, inFlight           float64
}

func (w *window) measure(now seconds) measurement {
	length, answers := now-w.start, float64(w.answers)
	return measurement{
		length: length, rate: answers / length, inFlight: w.requestSeconds / length,
		latency: w.requestSeconds / answers, service: w.service / answers,
	}
}
