package mqtt

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
)

// claimTime is how long a checkpoint shows that its worker still leads the pipeline.
const claimTime = 3 * time.Second

// claim keeps a worker that was frozen or cut off from taking the client id back from its successor, which would
// get no messages meanwhile. A broker need not say why it hangs up, so this goes by checkpoints.
type claim struct {
	// contested says that another attempt may have the same id, and wasConnected that the last try got a session.
	contested, wasConnected bool
	renewed                 atomic.Pointer[time.Time]
}

// Release implements connector.Source. A spool calls it for each checkpoint.
func (c *claim) Release([]byte) { c.renewed.Store(new(time.Now())) }

// check returns why the client is not to connect now. A broker that is found down has evicted nobody.
func (c *claim) check(ctx context.Context, place *pipeline.MQTT) error {
	if !c.contested || !c.wasConnected || time.Since(*c.renewed.Load()) < claimTime {
		return nil
	}
	conn, err := connector.DialBroker(ctx, &place.Broker, place.Hosts[0])
	if err != nil {
		c.wasConnected = false
		return err
	}
	_ = conn.Close() // Nothing was sent.
	return errors.New("it hung up while checkpoints are held up, so another worker may have taken over; waiting for a checkpoint")
}
