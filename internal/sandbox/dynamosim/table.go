package dynamosim

import (
	"slices"
	"time"
)

const (
	maxItem         = 400 << 10
	maxPartitionKey = 2048
	maxSortKey      = 1024
	// maxLag is how far back a stale read can see.
	maxLag = 10 * time.Minute
)

type table struct {
	definition
	account, arn string
	created      time.Time
	deployed     bool
	ttl          string
	types        map[string]string
	primary      *index
	indexes      []*index
	recent       []change
	subscribers  []func(Record)
}

// change is one write. A nil item does not exist.
type change struct {
	at       time.Time
	old, new item
}

// index keeps items in key order. The table itself is one too.
type index struct {
	name string
	// keys is the partition key and the sort key, if any. identity adds the table's keys.
	keys, identity []string
	// projected is nil if the index holds whole items.
	projected  []string
	partitions map[string][]item
}

func (x *index) compare(a, b item) int {
	for _, name := range x.identity[1:] {
		if sign, _ := order(a[name], b[name]); sign != 0 {
			return sign
		}
	}
	return 0
}

func (x *index) locate(key item) (partition string, position int, found bool) {
	partition = key[x.keys[0]].scalar()
	position, found = slices.BinarySearchFunc(x.partitions[partition], key, x.compare)
	return partition, position, found
}

func (x *index) get(key item) item {
	if partition, i, found := x.locate(key); found {
		return x.partitions[partition][i]
	}
	return nil
}

// view is the item as the index holds it, or nil if the item lacks one of its keys.
func (x *index) view(it item) item {
	if slices.ContainsFunc(x.keys, func(name string) bool { return it[name] == nil }) {
		return nil
	}
	if x.projected == nil {
		return it
	}
	return it.only(x.projected)
}

func (it item) only(names []string) item {
	kept := make(item, len(names))
	for _, name := range names {
		if v := it[name]; v != nil {
			kept[name] = v
		}
	}
	return kept
}

// swap replaces one item by another, and returns the write units that an index takes for it.
func (x *index) swap(old, next item) (units float64) {
	old, next = x.view(old), x.view(next)
	if old != nil && next != nil && equal(old[x.keys[0]], next[x.keys[0]]) && x.compare(old, next) == 0 {
		partition, i, _ := x.locate(old)
		x.partitions[partition][i] = next
		if old.equal(next) {
			return 0
		}
		return writeUnits(old, next)
	}
	if old != nil {
		partition, i, _ := x.locate(old)
		if x.partitions[partition] = slices.Delete(x.partitions[partition], i, i+1); len(x.partitions[partition]) == 0 {
			delete(x.partitions, partition)
		}
		units += writeUnits(old, nil)
	}
	if next != nil {
		partition, i, _ := x.locate(next)
		x.partitions[partition] = slices.Insert(x.partitions[partition], i, next)
		units += writeUnits(nil, next)
	}
	return units
}

func (t *table) swap(old, next item) (indexUnits float64) {
	t.primary.swap(old, next)
	for _, x := range t.indexes {
		indexUnits += x.swap(old, next)
	}
	return indexUnits
}

// rewind undoes the writes made since a time, and returns what makes them again.
func (t *table) rewind(since time.Time) (restore func()) {
	i := len(t.recent)
	for ; i > 0 && t.recent[i-1].at.After(since); i-- {
		t.swap(t.recent[i-1].new, t.recent[i-1].old)
	}
	return func() {
		for _, c := range t.recent[i:] {
			t.swap(c.old, c.new)
		}
	}
}

func (t *table) remember(c change) {
	for len(t.recent) > 0 && c.at.Sub(t.recent[0].at) > maxLag {
		t.recent[0] = change{}
		t.recent = t.recent[1:]
	}
	t.recent = append(t.recent, c)
}

// checkKey accepts exactly the attributes that identify an item in the index.
func (t *table) checkKey(x *index, key item) error {
	if err := key.normalize(); err != nil {
		return err
	}
	mismatch := func(name string) bool { return key[name].kind() != t.types[name] }
	if len(key) != len(x.identity) || slices.ContainsFunc(x.identity, mismatch) {
		return invalid("The provided key element does not match the schema")
	}
	return t.checkKeyValues(x, key)
}

func (t *table) checkKeyValues(x *index, it item) error {
	for i, name := range x.keys {
		v, limit := it[name], [...]int{maxPartitionKey, maxSortKey}[i]
		switch {
		case v == nil && x == t.primary:
			return invalid("One or more parameter values were invalid: Missing the key %s in the item", name)
		case v == nil:
		case v.kind() != t.types[name]:
			return invalid("One or more parameter values were invalid: Type mismatch for key %s expected: %s actual: %s", name, t.types[name], v.kind())
		case v.scalar() == "":
			return invalid("One or more parameter values are not valid. The AttributeValue for a key attribute cannot contain an empty string value. Key: %s", name)
		case v.size() > limit:
			return invalid("One or more parameter values were invalid: Size of key %s has exceeded the maximum size limit of %d bytes", name, limit)
		}
	}
	return nil
}

func (t *table) checkItem(it item) error {
	err := t.checkKeyValues(t.primary, it)
	for _, x := range t.indexes {
		err = firstError(err, t.checkKeyValues(x, it))
	}
	switch {
	case err != nil:
		return err
	case it.size() > maxItem:
		return invalid("Item size has exceeded the maximum allowed size")
	case (&value{M: it}).depth() > maxDepth+1:
		return invalid("Nesting Levels have exceeded supported limits")
	}
	return nil
}

// id tells items apart across tables.
func (t *table) id(key item) (id [3]string) {
	id[0] = t.TableName
	for i, name := range t.primary.keys {
		id[i+1] = key[name].scalar()
	}
	return id
}

func blocks(size, block int) float64 { return float64(max(1, (size+block-1)/block)) }

func writeUnits(old, next item) float64 { return blocks(max(old.size(), next.size()), 1<<10) }

func readUnits(size int, consistent bool) float64 {
	if consistent {
		return blocks(size, 4<<10)
	}
	return blocks(size, 4<<10) / 2
}
