// Package shed keeps a service useful under more load than it can take.
//
// A server that accepts everything answers everything late, so nothing it does
// is of use. A [Limiter] refuses the excess at once instead. It needs no tuning
// and no limit until it sees a queue; then it measures how much work the service
// can hold, and admits that much and a short queue. staunchhttp and staunchgrpc
// use their service's limiter by default.
//
// [Criticality] says what to refuse first, a [Feature] switches itself off under
// pressure, and a [RateLimit] bounds each caller.
package shed
