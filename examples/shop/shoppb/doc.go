// Package shoppb is the shop's gRPC API, generated from shop.proto.
package shoppb

//go:generate protoc -I .. --go_out=paths=source_relative:.. --go-grpc_out=paths=source_relative:.. shoppb/shop.proto
