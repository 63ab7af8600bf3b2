package statemgr

import "slices"

// agendaPage is how many keys are passed over together when none of them is due.
const agendaPage = 64

// agenda holds for each key what the frontier has to pass for there to be work.
type agenda struct {
	due []int64
	// pages holds the least of each page, and least at most the least of all.
	pages []int64
	least int64
}

func isDue(due, frontier int64) bool { return due < frontier || frontier == End }

// extend adds keys that have no work, up to so many.
func (a *agenda) extend(keys int) {
	for a.due = roomFor(a.due, keys-len(a.due)); len(a.due) < keys; {
		if len(a.due)%agendaPage == 0 {
			a.pages = append(a.pages, End)
		}
		a.due = append(a.due, End)
	}
}

// Wake makes a key due once the frontier has passed a point, or sooner.
func (a *agenda) Wake(key uint32, at int64) {
	if at < a.due[key] {
		a.due[key], a.pages[key/agendaPage], a.least = at, min(a.pages[key/agendaPage], at), min(a.least, at)
	}
}

func (a *agenda) earliest() int64 { return a.least }

func (a *agenda) dueOf(key uint32) int64 { return a.due[key] }

func (a *agenda) dueKeys(frontier int64) (keys []uint32) {
	for page, least := range a.pages {
		if isDue(least, frontier) {
			keys = a.appendDue(keys, page, frontier)
		}
	}
	return keys
}

func (a *agenda) page(page int) []int64 {
	return a.due[page*agendaPage : min((page+1)*agendaPage, len(a.due))]
}

func (a *agenda) appendDue(keys []uint32, page int, frontier int64) []uint32 {
	for i, due := range a.page(page) {
		if isDue(due, frontier) {
			keys = append(keys, uint32(page*agendaPage+i))
		}
	}
	return keys
}

// takeDue is appendDue that leaves those keys with no work.
func (a *agenda) takeDue(keys []uint32, page int, frontier int64) []uint32 {
	if isDue(a.pages[page], frontier) {
		before := len(keys)
		keys = a.appendDue(keys, page, frontier)
		for _, key := range keys[before:] {
			a.due[key] = End
		}
		a.pages[page] = slices.Min(a.page(page))
	}
	a.least = min(a.least, a.pages[page])
	return keys
}
