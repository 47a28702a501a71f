package dynamosim

import (
	"slices"
	"strings"

	"github.com/eksward/eksward/internal/sandbox/awsjson"
	"github.com/eksward/eksward/internal/sandbox/sim"
)

const conditionFailed = "The conditional request failed"

// write is a Put, Update, Delete or ConditionCheck that has been checked but not made.
type write struct {
	*bound
	table     *table
	action    string
	in        *input
	key       item
	old, next item
}

func (s *Service) prepare(r *sim.Request, action string, in *input) (*write, error) {
	t, b, err := s.open(r, in)
	if err != nil {
		return nil, err
	}
	w := &write{bound: b, table: t, action: action, in: in, key: in.Key}
	if action == "Put" {
		if err := in.Item.normalize(); err != nil {
			return nil, err
		}
		w.key, err = in.Item.only(t.primary.keys), t.checkItem(in.Item)
	} else {
		err = t.checkKey(t.primary, in.Key)
	}
	if err != nil {
		return nil, err
	}
	for _, n := range b.update {
		if name := b.name(n.path[0]); slices.Contains(t.primary.keys, name) {
			return nil, invalid("One or more parameter values were invalid: Cannot update attribute %s. This attribute is part of the key", name)
		}
	}
	w.old = t.primary.get(w.key)
	return w, nil
}

// decide tests the condition and works out the item that the write leaves.
func (w *write) decide() (allowed bool, err error) {
	if !w.holds(w.condition, w.old) {
		return false, nil
	}
	switch w.action {
	case "Put":
		w.next = w.in.Item
	case "ConditionCheck":
		w.next = w.old
	case "Update":
		base := w.old
		if base == nil {
			base = w.key
		}
		if w.next, err = w.apply(base); err == nil {
			err = w.table.checkItem(w.next)
		}
	}
	return true, err
}

// witness is the item that a failed condition gives back, if it was asked for.
func (w *write) witness() item {
	if w.in.ReturnValuesOnConditionCheckFailure == "ALL_OLD" {
		return w.old
	}
	return nil
}

// writeItem serves PutItem, UpdateItem and DeleteItem.
func (s *Service) writeItem(r *sim.Request, in *input) (any, error) {
	w, err := s.prepare(r, strings.TrimSuffix(r.Operation, "Item"), in)
	if err != nil {
		return nil, err
	}
	valid := []string{"", "NONE", "ALL_OLD", "ALL_NEW", "UPDATED_OLD", "UPDATED_NEW"}
	if i := slices.Index(valid, in.ReturnValues); i < 0 || (i > 2 && w.action != "Update") {
		return nil, invalid("Return values set to invalid value")
	}
	if _, ok := s.w.Strike(FaultConflict, r.Target()); ok {
		return nil, awsjson.Errorf("TransactionConflictException", "Transaction is ongoing for the item")
	}
	allowed, err := w.decide()
	if err != nil {
		return nil, err
	}
	s.usage.WriteUnits += writeUnits(w.old, w.next)
	if !allowed {
		refusal := awsjson.Errorf("ConditionalCheckFailedException", conditionFailed)
		if old := w.witness(); old != nil {
			refusal.Extra = map[string]any{"Item": old}
		}
		return nil, refusal
	}
	s.commit(w.table, w.old, w.next)
	var out struct {
		Attributes item `json:",omitempty"`
	}
	switch in.ReturnValues {
	case "ALL_OLD":
		out.Attributes = w.old
	case "ALL_NEW":
		out.Attributes = w.next
	case "UPDATED_OLD":
		out.Attributes = w.project(w.update, w.old)
	case "UPDATED_NEW":
		out.Attributes = w.project(w.update, w.next)
	}
	return out, nil
}

func (s *Service) commit(t *table, old, next item) {
	if old.equal(next) {
		return
	}
	s.usage.WriteUnits += t.swap(old, next)
	t.remember(change{s.w.Now(), old, next})
	if !equal(old[t.ttl], next[t.ttl]) {
		s.expireLater(t, next)
	}
	s.publish(t, old, next)
}
