// Package redact keeps secrets out of logs, errors and stored diagnostics.
//
// Nobody logs a password on purpose. A driver quotes the connection string that
// it could not parse, net/http quotes the URL with its API key, and three
// layers of wrapping later the text reaches a log line whose author never saw
// it. Care at the call site cannot prevent that, so this package works where
// text leaves the program.
//
// There are three defences, from the most convenient to the most certain:
//
//   - [Text] recognises secrets by their surroundings or their shape, and keeps
//     what is needed to debug: hosts, paths, ids, reasons and stack traces.
//     [Handler], [Error] and [Diagnose] apply it to logs, errors and stored state.
//   - [Register] names the process's own secrets, which are then masked wherever
//     they appear, however ordinary they look.
//   - [Secret] holds a value that cannot be printed in the first place.
//
// Recognition is a heuristic, which masks when in doubt. Redacted text is fit
// for an operator; it is not thereby fit for a caller.
//
// Everything here is safe for concurrent use.
package redact
