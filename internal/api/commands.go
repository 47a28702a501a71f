package api

import (
	"context"
	"net/http"
	"time"

	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/reconcile"
)

// Approvals is the body of an approval.
type Approvals struct {
	Approvals []string `json:"approvals,omitzero" maxItems:"200" doc:"The approval values of the steps that were shown. None approves what status shows as waiting."`
}

type approveInput struct {
	Conditional
	Body *Approvals
}

type retryInput struct {
	Conditional
	Force bool `query:"force" doc:"Disregard upgrade insights, end pods that cannot be evicted, and recreate a cluster deleted outside."`
}

type ownInput struct {
	Conditional
	TakeOver bool `query:"takeOver" doc:"Take a cluster that another deployment has tagged."`
}

type overrideInput struct {
	Conditional
	For string `query:"for" default:"4h" doc:"How long the window stays open, such as 90m."`
}

// verb is a method of reconcile.Service that acts on a record.
type verb func(ctx context.Context, name, actor string) (reconcile.Receipt, error)

func (s *server) commands() {
	plain := func(r routes.Route, do verb) {
		handle(s, r, func(ctx context.Context, in *Conditional) (*receiptOutput, error) { return s.command(ctx, *in, do) })
	}
	plain(routes.Delete, s.service.Delete)
	plain(routes.Pause, s.service.Pause)
	plain(routes.Resume, s.service.Resume)
	plain(routes.Sync, s.service.Check)
	plain(routes.Rollback, s.service.Rollback)
	plain(routes.Release, s.service.Release)
	handle(s, routes.Approve, s.approve)
	handle(s, routes.Override, s.override)
	handle(s, routes.Retry, func(ctx context.Context, in *retryInput) (*receiptOutput, error) {
		return s.command(ctx, in.Conditional, func(ctx context.Context, name, actor string) (reconcile.Receipt, error) {
			return s.service.Retry(ctx, name, actor, in.Force)
		})
	})
	handle(s, routes.Own, func(ctx context.Context, in *ownInput) (*receiptOutput, error) {
		return s.command(ctx, in.Conditional, func(ctx context.Context, name, actor string) (reconcile.Receipt, error) {
			return s.service.Own(ctx, name, actor, in.TakeOver)
		})
	})
}

func (s *server) approve(ctx context.Context, in *approveInput) (*receiptOutput, error) {
	var approvals []string
	if in.Body != nil {
		approvals = in.Body.Approvals
	}
	return s.command(ctx, in.Conditional, func(ctx context.Context, name, actor string) (reconcile.Receipt, error) {
		return s.service.Approve(ctx, name, actor, approvals)
	})
}

func (s *server) override(ctx context.Context, in *overrideInput) (*receiptOutput, error) {
	d, err := time.ParseDuration(in.For)
	if err != nil || d <= 0 {
		return nil, problemf(http.StatusBadRequest, "%.40q is not a length of time; write it as 4h or 90m", in.For)
	}
	return s.command(ctx, in.Conditional, func(ctx context.Context, name, actor string) (reconcile.Receipt, error) {
		return s.service.Override(ctx, name, actor, d)
	})
}

// command checks If-Match and then acts. Unlike a submission's, the two are not one write.
func (s *server) command(ctx context.Context, in Conditional, do verb) (*receiptOutput, error) {
	expected, err := s.expected(ctx, in)
	if err != nil {
		return nil, err
	}
	if expected != nil {
		st, err := s.service.Status(ctx, in.Name)
		if err != nil {
			return nil, err
		}
		if st.Revision != *expected {
			return nil, problemf(http.StatusPreconditionFailed, "%s is at revision %d, not %d; look at it again", in.Name, st.Revision, *expected)
		}
	}
	receipt, err := do(ctx, in.Name, actor(ctx))
	return &receiptOutput{Status: http.StatusOK, ETag: ETag(receipt.Revision), Body: receipt}, err
}
