package staunchgrpc

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/staunch/staunch/fault"
)

const (
	// maxEncoded leaves room for other trailers within 8 KiB. Past its limit, a
	// peer resets the stream, and the code is lost.
	maxEncoded = 7 << 10
	// shortMessage fits three times over, even when every byte is escaped.
	shortMessage = 768
)

// publicView is what a status is made from.
type publicView struct {
	fault.Verdict
	domain, requestID   string
	localized, language string
}

// status shortens the messages, and then cuts the fields or the data, whichever
// is larger, until the rest fits. The largest data goes first.
func (v publicView) status() *spb.Status {
	names := slices.SortedFunc(maps.Keys(v.Data), func(a, b string) int {
		return cmp.Or(cmp.Compare(v.dataSize(a), v.dataSize(b)), cmp.Compare(a, b))
	})
	for {
		st := v.encode(names)
		switch {
		case fits(st):
			return st
		case len(v.Message) > shortMessage || len(v.localized) > shortMessage:
			v.Message, v.localized = shorten(v.Message), shorten(v.localized)
		case slices.ContainsFunc(v.Fields, func(f fault.Field) bool { return f != shortField(f) }):
			v.Fields = slices.Clone(v.Fields)
			for i, f := range v.Fields {
				v.Fields[i] = shortField(f)
			}
		case len(v.Fields) > 0 && v.fieldsSize() >= v.dataSize(names...):
			v.Fields = v.Fields[:len(v.Fields)*9/10]
		case len(names) > 0:
			names = names[:len(names)*9/10]
		default:
			return fit(st)
		}
	}
}

func (v publicView) dataSize(names ...string) (size int) {
	for _, name := range names {
		size += len(name) + len(v.Data[name])
	}
	return size
}

func (v publicView) fieldsSize() (size int) {
	for _, f := range v.Fields {
		size += len(f.Path) + len(f.Code) + len(f.Message)
	}
	return size
}

func shortField(f fault.Field) fault.Field {
	return fault.Field{Path: shorten(f.Path), Code: shorten(f.Code), Message: shorten(f.Message)}
}

func (v publicView) encode(dataNames []string) *spb.Status {
	info := &errdetails.ErrorInfo{Reason: reasonOf(v.Code), Domain: valid(v.domain), Metadata: make(map[string]string, len(dataNames))}
	for _, name := range dataNames {
		info.Metadata[valid(name)] = valid(v.Data[name])
	}
	details := []proto.Message{info, &errdetails.RequestInfo{RequestId: v.requestID}}
	if v.RetryAfter > 0 {
		details = append(details, &errdetails.RetryInfo{RetryDelay: durationpb.New(v.RetryAfter)})
	}
	if len(v.Fields) > 0 {
		bad := new(errdetails.BadRequest)
		for _, f := range v.Fields {
			bad.FieldViolations = append(bad.FieldViolations, &errdetails.BadRequest_FieldViolation{
				Field: valid(f.Path), Reason: reasonOf(valid(f.Code)), Description: valid(f.Message),
			})
		}
		details = append(details, bad)
		if spelling := spellingOf(v.Fields); spelling != nil {
			details = append(details, spelling)
		}
	}
	details = append(details, &errdetails.LocalizedMessage{Locale: v.language, Message: valid(v.localized)})
	return &spb.Status{Code: int32(v.Kind), Message: valid(v.Message), Details: pack(details)}
}

// pack leaves out a detail that cannot be encoded, which must not cost the code.
func pack(details []proto.Message) (packed []*anypb.Any) {
	for _, detail := range details {
		if encoded, err := anypb.New(detail); err == nil {
			packed = append(packed, encoded)
		}
	}
	return packed
}

// fit returns st, or a copy that is cut down to size.
func fit(st *spb.Status) *spb.Status {
	if fits(st) {
		return st
	}
	cut := &spb.Status{Code: st.GetCode(), Message: shorten(st.GetMessage())}
	for _, detail := range st.GetDetails() {
		if cut.Details = append(cut.Details, detail); !fits(cut) {
			cut.Details = cut.Details[:len(cut.Details)-1]
		}
	}
	return cut
}

// fits measures a status as it travels: the message percent-encoded, and then
// all of it again in base64.
func fits(st *spb.Status) bool {
	size := len(st.GetMessage())
	for _, c := range []byte(st.GetMessage()) {
		if c < ' ' || c > '~' || c == '%' {
			size += 2
		}
	}
	if len(st.GetDetails()) > 0 {
		size += base64.StdEncoding.EncodedLen(proto.Size(st))
	}
	return size <= maxEncoded
}

func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func shorten(text string) string {
	const ellipsis = "…"
	if len(text) <= shortMessage {
		return text
	}
	return strings.ToValidUTF8(text[:shortMessage-len(ellipsis)], "") + ellipsis
}

// trailerOf says what a status has no standard place for. A handler's trailers
// cannot be taken back and may be a dependency's, so it leaves nothing unsaid.
func trailerOf(v *fault.Verdict, requestID string) metadata.MD {
	applied, pushback := "unknown", "0"
	if v.Refused() {
		applied = "no"
	}
	switch {
	case v.RetriesSpent:
		pushback = "-1"
	case v.RetryAfter > 0:
		pushback = strconv.FormatInt(int64((v.RetryAfter-1)/time.Millisecond+1), 10)
	}
	trailer := metadata.MD{
		keyRequestID: {requestID}, keyRetryable: {strconv.FormatBool(v.Transient)},
		keyApplied: {applied}, keyReplayed: {"false"}, keyOwnPushback: {pushback},
	}
	// The standard key has no way to say nothing: 0 turns a client's backoff off.
	if pushback != "0" {
		trailer.Set(keyPushback, pushback)
	}
	return trailer
}
