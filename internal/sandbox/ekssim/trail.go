package ekssim

import (
	"encoding/json"
	"net/url"
	"strings"
)

// trailParameters is CloudTrail's requestParameters: the body, with the path's
// variables still URL-encoded.
func (s *Service) trailParameters(c *call) map[string]any {
	var parameters map[string]any
	if err := c.decode(&parameters); err != nil || parameters == nil {
		parameters = map[string]any{}
	}
	values := [...]string{c.cluster, c.child, c.grandchild}
	for i, name := range c.route.variables {
		// Both spellings have been seen, except on the access calls.
		if name == "name" && !strings.Contains(c.Operation, "Access") && s.spelling.IntN(2) == 0 {
			name = "clusterName"
		}
		parameters[name] = url.QueryEscape(values[i])
	}
	if keys := c.query()["tagKeys"]; keys != nil {
		parameters["tagKeys"] = keys
	}
	return parameters
}

// trailElements is CloudTrail's responseElements, which is null for an empty reply.
func trailElements(body []byte) any {
	var elements map[string]any
	if err := json.Unmarshal(body, &elements); err != nil || len(elements) == 0 {
		return nil
	}
	return elements
}
