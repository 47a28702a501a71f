// Package statemachine holds the state machine that drives one cluster, and the
// payload that its states pass on.
package statemachine

import (
	_ "embed"
	"strings"
)

// Template is the definition in the Amazon States Language, with ${Apply},
// ${Poll} and ${Cleanup} in place of the functions' ARNs.
//
//go:embed cluster.asl.json
var Template string

// Definition is the template with the functions' ARNs filled in.
func Definition(apply, poll, cleanup string) string {
	return strings.NewReplacer("${Apply}", apply, "${Poll}", poll, "${Cleanup}", cleanup).Replace(Template)
}
