package tour

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/examples/shop/provider"
)

// A scene makes one thing go wrong, and states what the shop promises then.
type scene struct {
	title string
	play  func(*stage)
}

var scenes = []scene{
	{"A good checkout", goodCheckout},
	{"Invalid fields", invalidFields},
	{"An order that does not exist", notFound},
	{"The provider declines the card with a 402", declinedCard},
	{"A database error holds the password", secretInError},
	{"A panic holds the password", secretInPanic},
	{"A flaky read: a reset, then a 503, then an answer", flakyRead},
	{"The card is charged, and the response is lost", lostResponse},
	{"The provider answers 401", providerRefusesUs},
	{"The provider answers 500 until it recovers", outage},
	{"The same errors over gRPC, in a stream", overGRPC},
	{"The recommender hangs, under load", hungRecommendations},
}

const (
	password = "tr0ub4dor-and-3"
	// leak is the kind of text that drivers return. Nothing is at the address.
	leak = "cannot open postgres://shop:" + password + "@db.example/orders"

	oneMug  = `{"sku":"mug","quantity":1,"card":"visa"}`
	receipt = "/orders/1/receipt"
)

func goodCheckout(s *stage) {
	stock := s.mugs()
	r := s.show(s.checkout(oneMug))
	s.promise("the order is paid", r.status == http.StatusCreated && strings.Contains(r.body, `"paid"`))
	s.promise("one charge is made, and one mug leaves the stock", s.charges() == 1 && s.mugs() == stock-1)
}

func invalidFields(s *stage) {
	r := s.show(s.checkout(`{"sku":"hat","quantity":0}`))
	s.promise("all three fields are reported at once", r.is(http.StatusBadRequest, "invalid_cart") && len(r.Errors) == 3)
}

func notFound(s *stage) {
	r := s.show(s.get("/orders/7"))
	s.promise("the domain's sentinel has a stable code", r.is(http.StatusNotFound, "order_not_found"))
	s.promise("an expected outcome is logged at DEBUG", s.recordOf(r).Level == "DEBUG")
}

func declinedCard(s *stage) {
	stock := s.mugs()
	r := s.show(s.checkout(`{"sku":"mug","quantity":1,"card":"` + provider.DeclinedCard + `"}`))
	s.promise("the answer is in our words, not the provider's",
		r.is(http.StatusPaymentRequired, "card_declined") && !strings.Contains(r.raw, "issuer"))
	s.promise("nothing is charged, and the mug is back on sale", s.charges() == 0 && s.mugs() == stock)
}

func secretInError(s *stage) {
	record := breakDatabase(s, chaos.Error(errors.New(leak)))
	s.promise("the record is flagged as unmapped", record.Unmapped)
}

func secretInPanic(s *stage) {
	record := breakDatabase(s, chaos.Panic(leak))
	s.promise("the record has the stack", strings.Contains(record.Stack, "Checkout"))
	s.promise("the next checkout succeeds", s.checkout(oneMug).status == http.StatusCreated)
}

func breakDatabase(s *stage, fault chaos.Fault) record {
	s.secret = password
	s.Database.Faults.Set(fault)
	r := s.show(s.checkout(oneMug))
	record := s.recordOf(r)
	s.promise("the client gets a neutral 500", r.is(http.StatusInternalServerError, "internal") && !strings.Contains(r.raw, "db.example"))
	s.promise("the log names the database, at ERROR", record.Level == "ERROR" && strings.Contains(record.Error, "db.example"))
	return record
}

func flakyRead(s *stage) {
	s.checkout(oneMug)
	s.Provider.Faults.Set(chaos.Reset(), chaos.Status(http.StatusServiceUnavailable))
	r := s.show(s.get(receipt))
	s.promise("the third attempt succeeds, and the client never notices", r.status == http.StatusOK && r.providerCalls == 3)
}

func lostResponse(s *stage) {
	stock := s.mugs()
	s.Provider.Faults.Set(chaos.LoseResponse())
	r := s.show(s.checkout(oneMug))
	s.promise("the provider's ledger has exactly one charge", s.charges() == 1)
	s.promise("the answer is unconfirmed, and not retryable", r.is(http.StatusBadGateway, "payment_unconfirmed") && !r.Retryable)
	s.promise("the mug stays reserved", s.mugs() == stock-1)
	r = s.show(s.get("/orders/" + r.Data["order_id"] + "/receipt"))
	s.promise("the order in the answer leads to the charge", r.status == http.StatusOK)
}

func providerRefusesUs(s *stage) {
	stock := s.mugs()
	s.Provider.Faults.Set(chaos.Status(http.StatusUnauthorized).WithBody("merchant account suspended"))
	r := s.show(s.checkout(oneMug))
	s.promise("our caller is not told to sign in", r.is(http.StatusInternalServerError, "internal") && !strings.Contains(r.raw, "merchant"))
	s.promise("the log has the provider's answer", strings.Contains(s.recordOf(r).Error, "answered 401"))
	s.promise("the mug is back on sale", s.mugs() == stock)
}

func outage(s *stage) {
	s.checkout(oneMug)
	s.Provider.Faults.Set(chaos.Status(http.StatusInternalServerError).Forever())
	if !s.promise("the 500s open the breaker", readUntilLogged(s, "breaker open", 0)) {
		return
	}

	stock := s.mugs()
	r := s.show(s.checkout(oneMug))
	s.promise("a checkout is refused without a call to the provider", r.is(http.StatusServiceUnavailable, "dependency_unavailable") && r.providerCalls == 0)
	s.promise("it is retryable, and the mug is back on sale", r.Retryable && s.mugs() == stock)

	s.Provider.Faults.Set()
	s.promise("the breaker closes once the provider has recovered", readUntilLogged(s, "breaker closed", 100*time.Millisecond))
	s.promise("checkouts succeed again", s.checkout(oneMug).status == http.StatusCreated)
}

func overGRPC(s *stage) {
	s.checkout(oneMug)
	overHTTP := s.get("/orders/7")
	r := s.show(s.streamOrders("1", "7"))
	s.promise("the first order arrives before the error", len(r.streamed) == 1)
	s.promise("the code and the message are those of HTTP",
		r.grpcCode == codes.NotFound && strings.EqualFold(r.Code, overHTTP.Code) && r.Detail == overHTTP.Detail)

	s.secret = password
	s.Database.Faults.Set(chaos.Panic(leak))
	r = s.show(s.streamOrders("1"))
	s.promise("a panic is a neutral Internal", r.grpcCode == codes.Internal && !strings.Contains(r.raw, "db.example"))
}

// readUntilLogged asks for a receipt, a bounded number of times, until the log
// has the message. It shows the last exchange.
func readUntilLogged(s *stage, message string, pause time.Duration) bool {
	const maxReads = 40
	for reads := 1; ; reads++ {
		r := s.get(receipt)
		logged := len(s.log.where(func(r record) bool { return r.Msg == message })) > 0
		if logged || reads == maxReads {
			r.repeats = reads
			s.show(r)
			return logged
		}
		time.Sleep(pause)
	}
}
