package eventsim

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/eksward/eksward/internal/sandbox/sim"
)

// trail raises CloudTrail's event for a write, whether or not it succeeded.
func (s *Service) trail(r *sim.Request, resp *sim.Response) {
	if !r.Write || resp.Parameters == nil {
		return
	}
	if _, off := s.w.Strike(FaultNoTrail, r.Target()); off {
		return
	}
	scope, service := r.Scope, r.Service
	if strings.HasPrefix(service, "elb") {
		service = "elasticloadbalancing"
	}
	if service == "iam" {
		// IAM is global, and reports in one region of each partition.
		scope.Region = map[string]string{"aws": "us-east-1", "aws-cn": "cn-north-1", "aws-us-gov": "us-gov-west-1"}[scope.Partition()]
	}
	detail := map[string]any{
		"eventVersion": "1.10", "eventType": "AwsApiCall", "eventCategory": "Management",
		"eventID": s.w.UUID(), "requestID": s.w.UUID(), "eventTime": s.w.Now().Format(time.RFC3339),
		"eventSource": service + ".amazonaws.com", "eventName": r.Operation, "awsRegion": scope.Region,
		"userIdentity": identity(r), "userAgent": r.Header.Get("User-Agent"), "sourceIPAddress": "192.0.2.1",
		"requestParameters": resp.Parameters, "responseElements": resp.Elements,
		"readOnly": false, "managementEvent": true, "recipientAccountId": scope.Account,
	}
	if resp.ErrorCode != "" {
		detail["errorCode"], detail["errorMessage"] = resp.ErrorCode, resp.ErrorMessage
	}
	s.put(sim.Event{Scope: scope, Source: "aws." + service, DetailType: "AWS API Call via CloudTrail", Detail: detail}, r.Target())
}

func identity(r *sim.Request) map[string]any {
	c := r.Caller
	who := map[string]any{"arn": c.ARN, "accountId": c.Account}
	_, session, assumed := strings.Cut(c.ARN, ":assumed-role/")
	if !assumed {
		who["type"], who["principalId"], who["userName"] = "IAMUser", principalID("AIDA", c.ARN), lastPart(c.ARN)
		return who
	}
	role := c.RoleARN
	if role == "" {
		name, _, _ := strings.Cut(session, "/")
		role = "arn:" + r.Partition() + ":iam::" + c.Account + ":role/" + name
	}
	id := principalID("AROA", role)
	who["type"], who["principalId"] = "AssumedRole", id+":"+lastPart(session)
	who["sessionContext"] = map[string]any{
		"sessionIssuer": map[string]string{"type": "Role", "principalId": id, "arn": role, "accountId": c.Account, "userName": lastPart(role)},
		"attributes":    map[string]string{"mfaAuthenticated": "false"},
	}
	if _, path, linked := strings.Cut(role, ":role/aws-service-role/"); linked {
		who["invokedBy"], _, _ = strings.Cut(path, "/")
	}
	return who
}

func lastPart(arn string) string { return arn[strings.LastIndexByte(arn, '/')+1:] }

func principalID(prefix, arn string) string {
	return prefix + fmt.Sprintf("%X", sha256.Sum256([]byte(arn)))[:17]
}
