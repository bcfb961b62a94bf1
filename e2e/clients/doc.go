// Package clients reads Staunch's errors with programs that know nothing of it:
// curl, grpcurl and a JSON Schema validator.
//
// If PROBLEM_SCHEMA names a JSON Schema file, such as that of RFC 9457, every
// problem document must pass it too.
package clients
