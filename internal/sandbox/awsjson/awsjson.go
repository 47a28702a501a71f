// Package awsjson holds what the services that speak AWS's JSON protocol share.
package awsjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/eksward/eksward/internal/sandbox/sim"
)

// Protocol is one service's dialect.
type Protocol struct {
	// ContentType names the protocol's version.
	ContentType string
	// Internal is the service's code for a fault of its own.
	Internal string
}

// Error is a refusal. Extra holds the members that go beside the message.
type Error struct {
	Code, Message string
	Extra         map[string]any
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

// Errorf makes a refusal.
func Errorf(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Unknown refuses an operation that the sandbox lacks.
func Unknown(r *sim.Request) error {
	return Errorf("UnknownOperationException", "the sandbox does not simulate %s:%s", r.Service, r.Operation)
}

// Operation reads the operation's name.
func Operation(r *sim.Request) string {
	target := r.Header.Get("X-Amz-Target")
	return target[strings.LastIndexByte(target, '.')+1:]
}

// Decode reads a request. It refuses a member that the target lacks, so that no
// parameter is ever ignored in silence.
func Decode(body []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return Errorf("SerializationException", "the request is malformed, or has a parameter that the sandbox does not simulate: %v", err)
	}
	return nil
}

// Answer encodes an operation's result.
func (p Protocol) Answer(out any, err error) sim.Response {
	if err == nil {
		return p.encode(http.StatusOK, out)
	}
	if refusal, ok := errors.AsType[*Error](err); ok {
		return p.refuse(http.StatusBadRequest, refusal)
	}
	return p.Refuse(http.StatusInternalServerError, sim.Internal, err.Error())
}

// Refuse encodes an error, and translates the gateway's codes.
func (p Protocol) Refuse(status int, code, message string) sim.Response {
	switch code {
	case sim.Throttled:
		status, code = http.StatusBadRequest, "ThrottlingException"
	case sim.Denied:
		status, code = http.StatusBadRequest, "AccessDeniedException"
	case sim.Internal:
		code = p.Internal
	}
	return p.refuse(status, &Error{Code: code, Message: message})
}

func (p Protocol) refuse(status int, e *Error) sim.Response {
	body := map[string]any{"__type": e.Code, "message": e.Message}
	for name, member := range e.Extra {
		body[name] = member
	}
	resp := p.encode(status, body)
	resp.ErrorCode, resp.ErrorMessage = e.Code, e.Message
	return resp
}

func (p Protocol) encode(status int, out any) sim.Response {
	body, err := json.Marshal(out)
	if err != nil {
		return p.Refuse(http.StatusInternalServerError, sim.Internal, err.Error())
	}
	return sim.Response{Status: status, Header: http.Header{"Content-Type": {p.ContentType}}, Body: body}
}
