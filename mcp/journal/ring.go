package journal

// itemOverhead charges each item for its bookkeeping, so that empty ones are bounded too.
const itemOverhead = 96

// ring drops its oldest items to stay within a limit of bytes, but always keeps the newest.
// It only appends and re-slices, so a reader can keep a slice of items without a lock or a copy.
type ring[T any] struct {
	items   []T
	sizes   []int
	dropped int
	bytes   int
	limit   int
}

// count includes the items that have been dropped.
func (r *ring[T]) count() int { return r.dropped + len(r.items) }

// add returns the item's number, which stays the same when older items are dropped.
func (r *ring[T]) add(item T, size int) int {
	number := r.count()
	r.items = append(r.items, item)
	r.sizes = append(r.sizes, 0)
	r.grow(number, size+itemOverhead)
	return number
}

// grow charges an item for more bytes, unless it has been dropped.
func (r *ring[T]) grow(number, size int) {
	if number < r.dropped {
		return
	}
	r.sizes[number-r.dropped] += size
	r.bytes += size
	for r.bytes > r.limit && len(r.items) > 1 {
		r.dropOldest()
	}
}

func (r *ring[T]) dropOldest() {
	r.bytes -= r.sizes[0]
	r.items = r.items[1:]
	r.sizes = r.sizes[1:]
	r.dropped++
}
