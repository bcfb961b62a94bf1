// Package chaos makes calls fail on cue, so that the code which handles failure
// runs in a test before it runs in production.
//
// A mock that returns an error tests the easy case, in which nothing happened.
// The case that charges a card twice is the lost response: the dependency did the
// work, and its answer never arrived. To the caller that looks exactly like a
// connection reset before any work was done, so only a test that really does the
// work and then drops the answer shows whether a retry is safe. That is
// [LoseResponse].
//
// A [Fault] says what goes wrong with one call, and a [Plan] picks the fault for
// each call; a [Script] is a plan that plays a list. Three adapters apply a plan:
// [Func] to a function, [Transport] to an HTTP client and [Handler] to an HTTP
// server. Injected network errors have the types of real ones, so code under test
// classifies them as it would in production.
//
// A plan is told nothing about the call, so nothing that a client sends can turn
// a fault on. All waiting is on timers and contexts, so it takes no real time
// under [testing/synctest].
package chaos
