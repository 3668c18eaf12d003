// Package webcheck holds the defences that the desktop app and the API server share: where
// they listen, whom they answer, and how much they read.
package webcheck

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// RefusalError is a request that is turned down, with the HTTP status that says why.
type RefusalError struct {
	Status  int
	Message string
}

// Refuse returns a *RefusalError.
func Refuse(status int, format string, args ...any) error {
	return &RefusalError{status, fmt.Sprintf(format, args...)}
}

func (r *RefusalError) Error() string { return r.Message }

// Status returns the status of the RefusalError in err, or 500 if there is none.
func Status(err error) int {
	if refusal, ok := errors.AsType[*RefusalError](err); ok {
		return refusal.Status
	}
	return http.StatusInternalServerError
}

// ErrExposed is matched by the error for an address that other machines could reach without a key.
var ErrExposed = errors.New("not a loopback address")

// Listen listens on a TCP address, which must be a loopback one unless there is a key.
func Listen(ctx context.Context, address, key string) (net.Listener, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if key == "" && !isLoopback(host) {
		return nil, fmt.Errorf("%s is %w", address, ErrExposed)
	}
	return new(net.ListenConfig).Listen(ctx, "tcp", address)
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// Check refuses a request that a page of another site made. With a key, it refuses one that
// lacks it as a bearer token. Without, it refuses a Host that is not a loopback name, since
// a site can make its own name resolve to this machine.
func Check(r *http.Request, key string) error {
	if err := CheckHost(r); err != nil && key == "" {
		return err
	}
	return cmp.Or(CheckOrigin(r), CheckKey(r, key))
}

// CheckHost refuses a Host that is not a loopback name.
func CheckHost(r *http.Request) error {
	if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
		return Refuse(http.StatusForbidden, "the host %q is not a loopback name", r.Host)
	}
	return nil
}

// CheckOrigin refuses a request that a page of another site made.
func CheckOrigin(r *http.Request) error {
	if origin := r.Header.Get("Origin"); origin != "" {
		if parsed, err := url.Parse(origin); err != nil || !strings.EqualFold(parsed.Host, r.Host) {
			return Refuse(http.StatusForbidden, "requests from %.200q are not allowed", origin)
		}
	}
	return nil
}

// CheckKey refuses a request that lacks the key as its bearer token, if there is a key.
func CheckKey(r *http.Request, key string) error {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if key != "" && (!strings.EqualFold(scheme, "Bearer") || !SameSecret(token, key)) {
		return Refuse(http.StatusUnauthorized, "the API key is missing or wrong")
	}
	return nil
}

// SameSecret compares two secrets in a time that tells nothing of either.
func SameSecret(a, b string) bool {
	sumA, sumB := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(sumA[:], sumB[:]) == 1
}

// ErrShutdown is the cause with which Serve ends the context of a request that it cuts off.
var ErrShutdown = Refuse(http.StatusServiceUnavailable, "the server is shutting down")

// Serve serves until ctx ends, then gives the requests in progress a grace period to finish. Those
// that do not are cancelled with ErrShutdown, and have a moment more to tell their clients.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, grace time.Duration) error {
	lasting := context.WithoutCancel(ctx)
	requests, cutOff := context.WithCancelCause(lasting)
	defer cutOff(ErrShutdown)
	server := &http.Server{
		Handler: handler, BaseContext: func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	defer time.AfterFunc(grace, func() { cutOff(ErrShutdown) }).Stop()
	closing, cancel := context.WithTimeout(lasting, grace+max(grace/8, time.Second))
	defer cancel()
	if server.Shutdown(closing) != nil {
		return server.Close()
	}
	return nil
}
