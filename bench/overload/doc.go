// Package overload measures goodput under overload, retry storms, recovery,
// hedging and backoff, beside the peers.
//
// It is a set of tests, since only a test can run in virtual time. By default
// they are short, and cover Staunch alone. With -full they run every scenario at
// its whole length and print Markdown tables; -run selects a part, and -charts
// names a directory for the charts. A missed target fails its test.
//
// The seeds fix the arrivals and the work. The libraries' own jitter has no seed.
package overload
