// Package stssim simulates STS: who a caller is, and assuming a role.
package stssim

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/eksward/eksward/internal/sandbox/iamsim"
	"github.com/eksward/eksward/internal/sandbox/querysim"
	"github.com/eksward/eksward/internal/sandbox/sim"
)

var (
	dialect     = querysim.Standard("https://sts.amazonaws.com/doc/2011-06-15/")
	roleARN     = regexp.MustCompile(`^arn:([a-z-]+):iam::(\d{12}):role/(?:.*/)?([\w+=,.@-]{1,64})$`)
	sessionName = regexp.MustCompile(`^[\w+=,.@-]{2,64}$`)
)

// Service is STS in every account and region.
type Service struct {
	w   *sim.World
	iam *iamsim.Service
}

// New returns an STS that reads trust policies from iam.
func New(w *sim.World, iam *iamsim.Service) *Service { return &Service{w, iam} }

// Name implements sim.Service.
func (*Service) Name() string { return "sts" }

// SigningName implements sim.Service.
func (*Service) SigningName() string { return "sts" }

// Identify implements sim.Service.
func (*Service) Identify(r *sim.Request) { querysim.Identify(r, "RoleArn") }

// Resources implements sim.Service.
func (*Service) Resources() []sim.Resource { return nil }

// Refuse implements sim.Service.
func (s *Service) Refuse(_ *sim.Request, status int, code, message string) sim.Response {
	return dialect.Refuse(s.w.UUID(), status, code, message)
}

// Serve implements sim.Service.
func (s *Service) Serve(r *sim.Request) sim.Response {
	var answer querysim.Reply
	var err error
	switch r.Operation {
	case "GetCallerIdentity":
		answer = querysim.Reply{"Account": r.Account, "Arn": r.Caller.ARN, "UserId": s.userID(r.Caller)}
	case "AssumeRole":
		answer, err = s.assumeRole(r, querysim.Parse(r))
	default:
		err = querysim.Unknown(r)
	}
	return dialect.Answer(r, s.w.UUID(), answer, err)
}

func (s *Service) userID(c sim.Caller) string {
	if c.RoleARN == "" {
		return iamsim.PrincipalID("AIDA", c.ARN)
	}
	session := c.ARN[strings.LastIndex(c.ARN, "/")+1:]
	if role, ok := s.iam.Role(c.RoleARN); ok {
		return role.ID + ":" + session
	}
	return iamsim.PrincipalID("AROA", c.RoleARN) + ":" + session
}

// assumeRole lets anyone assume any role, so that other accounts need no setting
// up, unless the role exists and demands another external id.
func (s *Service) assumeRole(r *sim.Request, p *querysim.Params) (querysim.Reply, error) {
	arn, session, seconds := p.Get("RoleArn"), p.Get("RoleSessionName"), p.Int("DurationSeconds", 3600)
	parts := roleARN.FindStringSubmatch(arn)
	role, exists := s.iam.Role(arn)
	switch {
	case parts == nil:
		return nil, querysim.Errorf("ValidationError", "%s is invalid", arn)
	case !sessionName.MatchString(session):
		return nil, querysim.Errorf("ValidationError", "Value '%s' at 'roleSessionName' failed to satisfy constraint: Member must match %s", session, sessionName)
	case seconds < 900 || seconds > 43200:
		return nil, querysim.Errorf("ValidationError", "DurationSeconds must be from 900 to 43200.")
	case seconds > 3600 && r.Caller.RoleARN != "":
		return nil, querysim.Errorf("ValidationError", "The requested DurationSeconds exceeds the 1 hour session limit for roles assumed by role chaining.")
	case parts[1] != r.Partition() || exists && !role.AcceptsExternalID(p.Get("ExternalId")):
		return nil, &querysim.Error{
			Status: http.StatusForbidden, Code: sim.Denied,
			Message: "User: " + r.Caller.ARN + " is not authorized to perform: sts:AssumeRole on resource: " + arn,
		}
	}
	assumed := sim.Caller{
		Account: parts[2], ARN: "arn:" + parts[1] + ":sts::" + parts[2] + ":assumed-role/" + parts[3] + "/" + session,
		RoleARN: arn, Function: r.Caller.Function,
	}
	type credentials struct{ AccessKeyId, SecretAccessKey, SessionToken, Expiration string }
	type user struct{ Arn, AssumedRoleId string }
	expires := querysim.Time(s.w.Now().Add(time.Duration(seconds) * time.Second))
	return querysim.Reply{
		"Credentials":     credentials{s.w.Issue(assumed), "sandbox", "sandbox", expires},
		"AssumedRoleUser": user{assumed.ARN, s.userID(assumed)},
	}, nil
}
