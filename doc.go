// Package staunch is the failure-handling layer of a Go service.
//
// One classification of an error, made in package fault, decides what the
// caller sees, what is logged, whether to retry and what a breaker counts. A
// [Service] hands the same catalog, log and observer to every part, and runs
// and drains the process. The transports are in staunchhttp and staunchgrpc.
package staunch
