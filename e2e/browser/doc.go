// Package browser tests the shop's page in headless Chromium, which must be on
// PATH. Without it the tests skip, unless CI=true.
package browser
