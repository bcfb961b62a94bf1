// Package project has no code. Its tests keep the repository's own rules: the
// layering of packages, and docs whose snippets compile.
package project
