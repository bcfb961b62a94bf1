// Package sql tests sqlfault on real databases, through their real drivers.
package sql
