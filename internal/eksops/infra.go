package eksops

import (
	"context"

	"github.com/eksward/eksward/internal/plan"
)

// observeInfra fills o.Infra. The cluster and its groups have been read.
func (c *Client) observeInfra(ctx context.Context, req Request, o *plan.Observed) error { return nil }

func (c *Client) doInfra(ctx context.Context, call plan.Call, intent Intent) (Outcome, error) {
	return Outcome{}, errNotMine
}

func (c *Client) pollInfra(ctx context.Context, h plan.Handle) (Progress, error) {
	return Progress{}, errNotMine
}
