// Package surfaces sends the same errors through HTTP, gRPC and plain text, and
// reads every byte that the client receives.
package surfaces
