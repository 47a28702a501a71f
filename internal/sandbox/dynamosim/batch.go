package dynamosim

import (
	"maps"
	"slices"

	"github.com/eksward/eksward/internal/sandbox/awsjson"
	"github.com/eksward/eksward/internal/sandbox/sim"
)

const (
	maxBatchGet   = 100
	maxBatchWrite = 25
)

var errDuplicateKeys = invalid("Provided list of item keys contains duplicates")

// heldBack tells whether a fault leaves the last of a table's n items unprocessed.
func (s *Service) heldBack(r *sim.Request, n int) bool {
	if n < 2 {
		return false
	}
	_, struck := s.w.Strike(FaultUnprocessed, r.Target())
	return struck
}

func checkCount(r *sim.Request, n, limit int) error {
	if n < 1 || n > limit {
		return invalid("%s takes from 1 to %d items, not %d", r.Operation, limit, n)
	}
	return nil
}

func (s *Service) batchGet(r *sim.Request, in *input) (any, error) {
	responses, unprocessed, count := map[string][]item{}, map[string]any{}, 0
	for _, name := range slices.Sorted(maps.Keys(in.RequestItems)) {
		part := &input{definition: definition{TableName: name}}
		if err := awsjson.Decode(in.RequestItems[name], part); err != nil {
			return nil, err
		}
		count += len(part.Keys)
		if err := firstError(checkCount(r, count, maxBatchGet), checkCount(r, len(part.Keys), maxBatchGet)); err != nil {
			return nil, err
		}
		responses[name] = []item{}
		// The order of the answer is not that of the keys.
		for i, key := range slices.Backward(part.Keys) {
			part.Key = key
			got, err := s.get(r, part, 1)
			switch {
			case err != nil:
				return nil, err
			case slices.ContainsFunc(part.Keys[i+1:], key.equal):
				return nil, errDuplicateKeys
			case i == len(part.Keys)-1 && s.heldBack(r, len(part.Keys)):
				unprocessed[name] = struct {
					Keys                     []item
					ConsistentRead           bool
					ProjectionExpression     *string           `json:",omitzero"`
					ExpressionAttributeNames map[string]string `json:",omitzero"`
				}{[]item{key}, part.ConsistentRead, part.ProjectionExpression, part.ExpressionAttributeNames}
			case got.Item != nil:
				responses[name] = append(responses[name], got.Item)
			}
		}
	}
	return map[string]any{"Responses": responses, "UnprocessedKeys": unprocessed}, checkCount(r, count, maxBatchGet)
}

type writeRequest struct {
	PutRequest    *struct{ Item item } `json:",omitzero"`
	DeleteRequest *struct{ Key item }  `json:",omitzero"`
}

func (s *Service) prepareRequest(r *sim.Request, table string, request writeRequest) (*write, error) {
	in := &input{definition: definition{TableName: table}}
	switch {
	case (request.PutRequest == nil) == (request.DeleteRequest == nil):
		return nil, invalid("A write request takes either a PutRequest or a DeleteRequest")
	case request.PutRequest != nil:
		in.Item = request.PutRequest.Item
		return s.prepare(r, "Put", in)
	}
	in.Key = request.DeleteRequest.Key
	return s.prepare(r, "Delete", in)
}

func (s *Service) batchWrite(r *sim.Request, in *input) (any, error) {
	var writes []*write
	unprocessed, seen := map[string][]writeRequest{}, map[[3]string]bool{}
	for _, name := range slices.Sorted(maps.Keys(in.RequestItems)) {
		var requests []writeRequest
		if err := awsjson.Decode(in.RequestItems[name], &requests); err != nil {
			return nil, err
		}
		for _, request := range requests {
			w, err := s.prepareRequest(r, name, request)
			if err != nil {
				return nil, err
			}
			if seen[w.table.id(w.key)] {
				return nil, errDuplicateKeys
			}
			seen[w.table.id(w.key)], writes = true, append(writes, w)
		}
		if s.heldBack(r, len(requests)) {
			unprocessed[name], writes = requests[len(requests)-1:], writes[:len(writes)-1]
		}
	}
	if err := checkCount(r, len(seen), maxBatchWrite); err != nil {
		return nil, err
	}
	for _, w := range writes {
		s.usage.WriteUnits += writeUnits(w.old, w.in.Item)
		s.commit(w.table, w.old, w.in.Item)
	}
	return map[string]any{"UnprocessedItems": unprocessed}, nil
}
