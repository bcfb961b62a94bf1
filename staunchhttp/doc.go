// Package staunchhttp connects Staunch to net/http, in both directions.
//
// Inbound, [Server] goes around any handler, and makes each request a unit of
// work. A [HandlerFunc] returns its error, which is logged once and answered as
// an RFC 9457 problem that holds only what the catalog made public.
//
// Outbound, [Transport] sends requests under a guard, and [Check] turns an
// error status into an error that the classifier understands.
package staunchhttp
