package dynamosim

import (
	"fmt"
	"strconv"
	"time"
)

// expiryLag is how long an expired item stays readable. AWS says "within a few days".
const expiryLag = 48 * time.Hour

// Record is a change to an item, as a KEYS_ONLY stream shows it.
type Record struct {
	// EventName is INSERT, MODIFY or REMOVE.
	EventName      string
	SequenceNumber string
	Time           time.Time
	Keys           map[string]string
}

// Subscribe hands each change to a table to fn, in the middle of the write that
// makes it. So fn must not call DynamoDB itself, though it may schedule that.
func (s *Service) Subscribe(account, name string, fn func(Record)) error {
	t, err := s.table(account, name)
	if err == nil {
		t.subscribers = append(t.subscribers, fn)
	}
	return err
}

func (s *Service) publish(t *table, old, next item) {
	s.sequence++
	record := Record{"MODIFY", fmt.Sprintf("1%020d", s.sequence), s.w.Now(), map[string]string{}}
	switch {
	case old == nil:
		record.EventName = "INSERT"
	case next == nil:
		record.EventName, next = "REMOVE", old
	}
	for _, name := range t.primary.keys {
		record.Keys[name] = next[name].scalar()
	}
	for _, fn := range t.subscribers {
		fn(record)
	}
}

func (s *Service) expireLater(t *table, it item) {
	expiry := it[t.ttl]
	if expiry == nil || expiry.N == nil {
		return
	}
	const year = 365 * 24 * 60 * 60
	seconds, _ := strconv.ParseFloat(*expiry.N, 64) // stored numbers are valid
	left := seconds - float64(s.w.Now().Unix())
	if left < -5*year || left > 100*year {
		return // DynamoDB ignores the one, and no run lasts until the other
	}
	key := it.only(t.primary.keys)
	s.w.After(time.Duration(max(left, 0))*time.Second+expiryLag, func() {
		if current := t.primary.get(key); equal(current[t.ttl], expiry) {
			paid := s.usage
			s.commit(t, current, nil)
			s.usage = paid // expiry is free
		}
	})
}
