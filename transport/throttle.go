package transport

import (
	"fmt"
	"net/http"

	"golang.org/x/time/rate"
)

// All callers with no token together may make so many requests, and so may all with the read-only one.
const requestsASecond, requestsAtOnce = 1000, 2000

// throttle keeps those who only look from taking the processor that the work needs.
type throttle struct{ *rate.Limiter }

func newThrottle() throttle { return throttle{rate.NewLimiter(requestsASecond, requestsAtOnce)} }

// refuses reports whether a request is one too many, and has then answered it.
func (t throttle) refuses(out http.ResponseWriter) bool {
	if t.Allow() {
		return false
	}
	out.Header().Set("Retry-After", "1")
	refuse(out, http.StatusTooManyRequests, fmt.Sprintf("more than %d requests a second have come; ask less often", requestsASecond))
	return true
}
