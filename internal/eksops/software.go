package eksops

import (
	"context"

	"github.com/eksward/eksward/internal/plan"
)

// observeSoftware fills o.Software. The cluster and its groups have been read.
func (c *Client) observeSoftware(ctx context.Context, req Request, o *plan.Observed) error {
	return nil
}

func (c *Client) doSoftware(ctx context.Context, call plan.Call, intent Intent) (Outcome, error) {
	return Outcome{}, errNotMine
}

func (c *Client) pollSoftware(ctx context.Context, h plan.Handle) (Progress, error) {
	return Progress{}, errNotMine
}
