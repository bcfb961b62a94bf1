// Package session says who may buy. It exists to show how an expired session
// and a refusal reach a caller, and asks nobody for a password.
package session

import (
	"crypto/rand"
	"errors"
	"maps"
	"sync"
	"time"
)

// Role is what someone signs in as.
type Role string

// A customer may buy; a visitor may only look.
const (
	Customer Role = "customer"
	Visitor  Role = "visitor"
)

// DemoToken is a customer's token that never expires, for the command line.
const DemoToken = "demo"

// Lifetime is how long a session lasts.
const Lifetime = 30 * time.Minute

// Why a caller may not buy.
var (
	ErrSignedOut = errors.New("not signed in")
	ErrExpired   = errors.New("session expired")
	ErrMayNotBuy = errors.New("only a customer may buy")
	ErrRepeated  = errors.New("this checkout has arrived before")
)

type session struct {
	role         Role
	ends         time.Time
	lastCheckout int
}

func (s session) expired() bool { return !time.Now().Before(s.ends) }

// Store keeps sessions in memory. The zero Store is empty, and safe for
// concurrent use.
type Store struct {
	mu      sync.Mutex
	byToken map[string]session
}

// SignIn starts a session, and returns its token.
func (s *Store) SignIn(role Role) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byToken == nil {
		s.byToken = map[string]session{}
	}
	maps.DeleteFunc(s.byToken, func(_ string, old session) bool { return old.expired() })
	token := rand.Text()
	s.byToken[token] = session{role: role, ends: time.Now().Add(Lifetime)}
	return token
}

// Expire ends a session before its time.
func (s *Store) Expire(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byToken, token)
}

// ClaimCheckout returns ErrRepeated unless number is higher than any that the
// session has claimed. A browser sends a POST again, unasked, if a kept
// connection breaks before the answer; without this, one click could pay twice.
func (s *Store) ClaimCheckout(token string, number int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.byToken[token]
	switch {
	case found.expired():
		return ErrExpired
	case number <= found.lastCheckout:
		return ErrRepeated
	}
	found.lastCheckout = number
	s.byToken[token] = found
	return nil
}

// CheckBuyer returns nil if the token's holder may buy. An unknown token counts
// as expired, since expired ones are forgotten.
func (s *Store) CheckBuyer(token string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch found := s.byToken[token]; {
	case token == DemoToken:
		return nil
	case token == "":
		return ErrSignedOut
	case found.expired():
		return ErrExpired
	case found.role != Customer:
		return ErrMayNotBuy
	default:
		return nil
	}
}
