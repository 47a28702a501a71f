package dynamosim

import (
	"cmp"
	"hash/crc32"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/eksward/eksward/internal/sandbox/sim"
)

const maxPage = 1 << 20

type found struct {
	Item item `json:",omitzero"`
}

type page struct {
	Items               []item `json:",omitzero"`
	Count, ScannedCount int
	LastEvaluatedKey    item `json:",omitzero"`
}

// lag takes the table back in time if a fault says so, until restore is called.
func (s *Service) lag(r *sim.Request, t *table, consistent bool) (restore func()) {
	if !consistent {
		if f, ok := s.w.Strike(FaultStaleRead, r.Target()); ok {
			return t.rewind(s.w.Now().Add(-f.Duration(time.Second)))
		}
	}
	return func() {}
}

func (s *Service) getItem(r *sim.Request, in *input) (any, error) { return s.get(r, in, 1) }

func (s *Service) get(r *sim.Request, in *input, cost float64) (found, error) {
	t, b, err := s.open(r, in)
	if err != nil {
		return found{}, err
	}
	if err := t.checkKey(t.primary, in.Key); err != nil {
		return found{}, err
	}
	defer s.lag(r, t, in.ConsistentRead)()
	it := t.primary.get(in.Key)
	s.usage.ReadUnits += cost * readUnits(it.size(), in.ConsistentRead)
	return found{b.project(b.projection, it)}, nil
}

// search serves Query and Scan.
func (s *Service) search(r *sim.Request, in *input) (any, error) {
	t, b, err := s.open(r, in)
	if err != nil {
		return nil, err
	}
	x, err := t.indexFor(in, b)
	if err != nil {
		return nil, err
	}
	defer s.lag(r, t, in.ConsistentRead)()
	candidates := x.scan(in)
	if r.Operation == "Query" {
		if candidates, err = t.query(x, in, b); err != nil {
			return nil, err
		}
	}
	out, size := page{Items: []item{}}, 0
	for it := range candidates {
		out.ScannedCount++
		size += it.size()
		if b.holds(b.filter, it) {
			out.Items = append(out.Items, b.project(b.projection, it))
		}
		// DynamoDB does not look ahead, so a full page has a key even if it is the last.
		if size >= maxPage || (in.Limit != nil && out.ScannedCount == *in.Limit) {
			out.LastEvaluatedKey = it.only(x.identity)
			break
		}
	}
	s.usage.ReadUnits += readUnits(size, in.ConsistentRead)
	if out.Count = len(out.Items); in.Select == "COUNT" {
		out.Items = nil
	}
	return out, nil
}

func (t *table) indexFor(in *input, b *bound) (*index, error) {
	x := t.primary
	if in.IndexName != "" {
		i := slices.IndexFunc(t.indexes, func(x *index) bool { return x.name == in.IndexName })
		if i < 0 {
			return nil, invalid("The table does not have the specified index: %s", in.IndexName)
		}
		if x = t.indexes[i]; in.ConsistentRead {
			return nil, invalid("Consistent reads are not supported on global secondary indexes")
		}
	}
	outside := func(n *node) bool { return !slices.Contains(x.projected, b.name(n.path[0])) }
	if x.projected != nil && (in.Select == "ALL_ATTRIBUTES" || slices.ContainsFunc(b.projection, outside)) {
		return nil, invalid("One or more parameter values were invalid: Global secondary index %s does not project the attributes asked for", x.name)
	}
	if in.ExclusiveStartKey != nil && t.checkKey(x, in.ExclusiveStartKey) != nil {
		return nil, invalid("The provided starting key is invalid: The provided key element does not match the schema")
	}
	return x, nil
}

// scan yields partitions in the order of their hashes, which means nothing to the caller.
func (x *index) scan(in *input) iter.Seq[item] {
	hash := func(partition string) uint32 { return crc32.ChecksumIEEE([]byte(partition)) }
	byHash := func(a, b string) int { return cmp.Or(cmp.Compare(hash(a), hash(b)), cmp.Compare(a, b)) }
	return func(yield func(item) bool) {
		start := in.ExclusiveStartKey
		for _, partition := range slices.SortedFunc(maps.Keys(x.partitions), byHash) {
			side := 1
			if start != nil {
				side = byHash(partition, start[x.keys[0]].scalar())
			}
			if side < 0 || hash(partition)%max(in.TotalSegments, 1) != in.Segment {
				continue
			}
			for _, it := range x.partitions[partition] {
				if (side > 0 || x.compare(it, start) > 0) && !yield(it) {
					return
				}
			}
		}
	}
}

func (t *table) query(x *index, in *input, b *bound) (iter.Seq[item], error) {
	partition, err := t.checkKeyCondition(x, b)
	if err != nil {
		return nil, err
	}
	start := in.ExclusiveStartKey
	if start != nil && !b.holds(b.key, start) {
		return nil, invalid("The provided starting key is outside query boundaries based on provided conditions")
	}
	walk, direction := slices.All[[]item], 1
	if in.ScanIndexForward != nil && !*in.ScanIndexForward {
		walk, direction = slices.Backward[[]item], -1
	}
	return func(yield func(item) bool) {
		for _, it := range walk(x.partitions[partition]) {
			if (start == nil || x.compare(it, start) == direction) && b.holds(b.key, it) && !yield(it) {
				return
			}
		}
	}, nil
}

// checkKeyCondition returns the partition that the condition names.
func (t *table) checkKeyCondition(x *index, b *bound) (partition string, err error) {
	seen := map[string]bool{}
	for _, n := range conjuncts(b.key) {
		allowed := slices.Contains([]string{"=", "<", "<=", ">", ">=", "BETWEEN", "begins_with"}, n.op)
		if !allowed || len(n.args[0].path) != 1 {
			return "", invalid("Invalid operator used in KeyConditionExpression: %s", n.op)
		}
		name := b.name(n.args[0].path[0])
		if seen[name] || !slices.Contains(x.keys, name) || (name == x.keys[0] && n.op != "=") {
			return "", invalid("Query key condition not supported")
		}
		seen[name] = true
		for _, arg := range n.args[1:] {
			if v := b.values[arg.value]; v.kind() != t.types[name] || v.scalar() == "" {
				return "", invalid("One or more parameter values were invalid: Condition parameter is empty, or its type does not match schema type. Key: %s", name)
			}
		}
		if n.op == "BETWEEN" && compare(">", b.values[n.args[1].value], b.values[n.args[2].value]) {
			return "", invalid("Invalid KeyConditionExpression: The BETWEEN operator requires upper bound to be greater than or equal to lower bound")
		}
		if name == x.keys[0] {
			partition = b.values[n.args[1].value].scalar()
		}
	}
	if !seen[x.keys[0]] {
		return "", invalid("Query condition missed key schema element: %s", x.keys[0])
	}
	if b.mentions(b.filter, x.keys) {
		return "", invalid("Filter Expression can only contain non-primary key attributes")
	}
	return partition, nil
}

func conjuncts(nodes []*node) (all []*node) {
	for _, n := range nodes {
		if n.op == "AND" || n.op == "()" {
			all = append(all, conjuncts(n.args)...)
		} else {
			all = append(all, n)
		}
	}
	return all
}

func (b *bound) mentions(nodes []*node, names []string) bool {
	return slices.ContainsFunc(nodes, func(n *node) bool {
		return (n.path != nil && slices.Contains(names, b.name(n.path[0]))) || b.mentions(n.args, names)
	})
}
