package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/reconcile"
	"github.com/eksward/eksward/internal/spec"
)

const problemType = "application/problem+json"

// Problem is an error in the form of RFC 9457.
type Problem struct {
	Type   string         `json:"type" doc:"Always about:blank."`
	Title  string         `json:"title"`
	Status int            `json:"status"`
	Detail string         `json:"detail" doc:"What is wrong, and what to do."`
	Errors []spec.Problem `json:"errors,omitzero" doc:"Each fault in the request, with its path and line."`
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus is for huma.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType is for huma.
func (p *Problem) ContentType(string) string { return problemType }

func (p *Problem) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // a client that hung up needs no answer
}

func problemf(status int, format string, args ...any) *Problem {
	return &Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, args...)}
}

// huma's own refusals, and the schema that it documents, come from this variable.
func init() {
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		p := problemf(status, "%s", message)
		for _, cause := range causes {
			if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
				p.Errors = append(p.Errors, spec.Problem{Path: detail.Location, Message: detail.Message})
			} else if cause != nil {
				p.Errors = append(p.Errors, spec.Problem{Message: cause.Error()})
			}
		}
		return p
	}
}

var faultStatus = map[reconcile.Fault]int{
	reconcile.NotFound:  http.StatusNotFound,
	reconcile.Invalid:   http.StatusUnprocessableEntity,
	reconcile.Conflict:  http.StatusConflict,
	reconcile.Stale:     http.StatusPreconditionFailed,
	reconcile.Forbidden: http.StatusForbidden,
	reconcile.Upstream:  http.StatusBadGateway,
}

func problemOf(ctx context.Context, r routes.Route, err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	if problems, ok := errors.AsType[spec.Problems](err); ok {
		p := problemf(http.StatusUnprocessableEntity, "the document is not valid, and nothing was changed")
		p.Errors = problems
		return p
	}
	if refused, ok := errors.AsType[*reconcile.RequestError](err); ok && faultStatus[refused.Fault] != 0 {
		p := problemf(faultStatus[refused.Fault], "%s", refused.Message)
		for _, refusal := range refused.Refusals {
			p.Errors = append(p.Errors, spec.Problem{Path: string(refusal.Path), Message: refusal.Message})
		}
		return p
	}
	slog.ErrorContext(ctx, "request failed", "route", r.ID, "actor", actor(ctx), "error", err)
	return problemf(http.StatusInternalServerError, "eksward could not answer; try again, and if it lasts read the api function's log")
}

func isFault(err error, fault reconcile.Fault) bool {
	refused, ok := errors.AsType[*reconcile.RequestError](err)
	return ok && refused.Fault == fault
}
