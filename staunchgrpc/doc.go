// Package staunchgrpc connects Staunch to grpc-go, in both directions.
//
// Left alone, grpc-go sends a handler's error text to the client, passes a
// dependency's status on as the server's own, and lets a panic end the process.
// With [ServerOptions], each call is a unit of work whose status comes from the
// catalog. With [DialOptions], each call goes through a guard.
//
// Importing the package also teaches the classifier that a gRPC status inside an
// error is a dependency's answer, on whatever transport that error ends up.
package staunchgrpc
