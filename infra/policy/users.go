package policy

import (
	"github.com/eksward/eksward/internal/api/routes"
)

// Users lists the managed policies for people and pipelines.
var Users = []routes.Role{routes.Viewer, routes.Submitter, routes.Approver}

// Stage is the HTTP API's only stage.
const Stage = "$default"

// User is the managed policy for one level of access to the API with this id.
func (s Scope) User(level routes.Role, api string) Policy {
	var calls []string
	for _, route := range routes.All() {
		if route.Role == level || route.Role == routes.Viewer {
			// The stage is spelt out: a * there would match any method and path before ours.
			calls = append(calls, s.Own("execute-api", api+"/"+Stage+"/"+route.Resource()))
		}
	}
	const keys = "dynamodb:LeadingKeys"
	table := []string{s.table()}
	statements := []Statement{
		allow("Routes", calls, "execute-api:Invoke"),
		allow("FindEndpoint", []string{s.Own("cloudformation", "stack/"+s.Name+"/*")}, "cloudformation:DescribeStacks"),
		allow("ReadRecords", table, "dynamodb:GetItem").when("ForAllValues:StringLike", keys, "cluster#*", "desired#*"),
	}
	if level == routes.Submitter {
		statements = append(statements, allow("Submit", table, "dynamodb:PutItem").when("ForAllValues:StringLike", keys, "desired#*"))
	}
	return newPolicy(string(level), statements...)
}
