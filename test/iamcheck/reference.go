package iamcheck

import (
	_ "embed"
	"encoding/json"
)

// Action is what AWS's service authorization reference says of an action.
type Action struct {
	// Resources are the types that it acts on. With none, a policy must say "*".
	Resources []string
	// Keys are its condition keys and its resources', of those that the policies use. One for tags ends in a slash.
	Keys []string
}

//go:embed reference.json
var referenceJSON []byte

// Reference holds the actions that the policies grant, as of September 2026. Add to it with each new grant.
var Reference = func() (actions map[string]Action) {
	if err := json.Unmarshal(referenceJSON, &actions); err != nil {
		panic(err)
	}
	return actions
}()
