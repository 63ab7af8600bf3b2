package statemgr

import "slices"

// duePage is how many keys are passed over together when none of them is due.
const duePage = 64

// dueTimes holds for each key what the frontier has to pass for there to be work.
type dueTimes struct {
	due []int64
	// pages holds the least of each page, and least at most the least of all.
	pages []int64
	least int64
}

func isDue(due, frontier int64) bool { return due < frontier || frontier == End }

// extend adds keys that have no work, up to so many.
func (d *dueTimes) extend(keys int) {
	for d.due = roomFor(d.due, keys-len(d.due)); len(d.due) < keys; {
		if len(d.due)%duePage == 0 {
			d.pages = append(d.pages, End)
		}
		d.due = append(d.due, End)
	}
}

// Wake makes a key due once the frontier has passed a point, or sooner.
func (d *dueTimes) Wake(key uint32, at int64) {
	if at < d.due[key] {
		d.due[key], d.pages[key/duePage], d.least = at, min(d.pages[key/duePage], at), min(d.least, at)
	}
}

func (d *dueTimes) earliest() int64 { return d.least }

func (d *dueTimes) dueOf(key uint32) int64 { return d.due[key] }

func (d *dueTimes) dueKeys(frontier int64) (keys []uint32) {
	for page, least := range d.pages {
		if isDue(least, frontier) {
			keys = d.appendDue(keys, page, frontier)
		}
	}
	return keys
}

func (d *dueTimes) page(page int) []int64 {
	return d.due[page*duePage : min((page+1)*duePage, len(d.due))]
}

func (d *dueTimes) appendDue(keys []uint32, page int, frontier int64) []uint32 {
	for i, due := range d.page(page) {
		if isDue(due, frontier) {
			keys = append(keys, uint32(page*duePage+i))
		}
	}
	return keys
}

// takeDue is appendDue that leaves those keys with no work.
func (d *dueTimes) takeDue(keys []uint32, page int, frontier int64) []uint32 {
	if isDue(d.pages[page], frontier) {
		before := len(keys)
		keys = d.appendDue(keys, page, frontier)
		for _, key := range keys[before:] {
			d.due[key] = End
		}
		d.pages[page] = slices.Min(d.page(page))
	}
	d.least = min(d.least, d.pages[page])
	return keys
}
