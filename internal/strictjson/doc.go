// Package strictjson decodes a request body, or tells its sender everything that
// is wrong with it.
//
// encoding/json is a poor judge of untrusted input. It lets the last of two
// "amount" members win, though a gateway in front may have checked the first. It
// takes null for "leave the number at zero", drops the tail of an array that
// does not fit, and rewrites broken UTF-8. When it does object, it reports one
// fault, in words that name Go types, and leaves the target half written.
//
// It is still the decoder whose rules Go programmers know. So [Decode] only adds
// a pass in front, which walks the text beside the target's type and builds no
// values. If that pass finds nothing, encoding/json does the decoding.
//
// Unknown fields are ignored, so that a newer client can talk to an older
// server. They need only be well formed and not nested too deeply.
package strictjson
