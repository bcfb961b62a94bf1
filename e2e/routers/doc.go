// Package routers tests the recipes of docs/routers.md on the real chi, gin and echo.
package routers
