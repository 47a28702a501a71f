package plan

import (
	"maps"
	"slices"
	"strings"
)

// planForeignUpdates waits for the updates that others have begun. They come
// first, so that they take their lanes.
func (b *builder) planForeignUpdates() {
	for _, u := range b.Observed.Updates {
		step := Step{Action: "wait", Resource: b.clusterResource(), Lane: clusterLane, Foreign: true, Await: &u.Handle, Note: describeUpdate(u)}
		switch u.Handle.Kind {
		case AwaitGroupUpdate:
			step.Resource, step.Lane = groupResource(u.Handle.Name), ""
		case AwaitAddonUpdate:
			step.Resource, step.Lane = "addon/"+u.Handle.Name, ""
		}
		step.ID = stepID(step.Action, step.Resource) + " " + u.Handle.ID
		step.Actor = ActorOf(b.Hints, u.Handle)
		b.add(step)
	}
}

// ActorOf names who began an update, if an event has said.
func ActorOf(hints []Hint, update Handle) string {
	for _, h := range hints {
		if h.Update != nil && update.ID != "" && h.Update.ID == update.ID {
			return h.Actor
		}
	}
	return ""
}

func describeUpdate(u Update) string {
	var params []string
	for _, name := range slices.Sorted(maps.Keys(u.Params)) {
		params = append(params, name+"="+u.Params[name])
	}
	text := u.Type + " " + u.Handle.ID
	if all := strings.Join(params, ", "); all != "" && len(all) <= maxShown {
		text += " (" + all + ")"
	}
	return text + " is running"
}
