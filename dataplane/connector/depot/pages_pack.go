package depot

import "slices"

const (
	// mergedPages is the fewest pages that are worth rewriting as one, and smallBytes a size that is never too large for that.
	mergedPages, smallBytes = 8, 4 << 10
	// A page is rewritten once it is settledAge stretches old and less than one part in sparse of it still waits.
	settledAge, sparse = 3, 8
)

// pack makes a page of all loose rows, in which each lane's lie side by side.
func (d *Depot) pack() {
	loose := d.loose.take()
	if d.pages.looseBytes == 0 {
		return
	}
	data, count := make([]byte, 0, d.pages.looseBytes), 0
	var packed []*piece
	for _, l := range loose {
		kept, joinable := l.pieces[:0], false
		for i, p := range l.pieces {
			last := len(kept) - 1
			switch {
			case p.page != nil:
				kept, joinable = append(kept, p), false
				continue
			case joinable && kept[last].size < pieceBytes:
				kept[last].size, kept[last].rows = kept[last].size+p.size, kept[last].rows+p.rows
				kept[last].stretch = max(kept[last].stretch, p.stretch)
			default:
				kept = append(kept, piece{offset: int32(len(data)), size: p.size, rows: p.rows, stretch: p.stretch, since: p.since})
				packed, count = append(packed, &kept[last+1]), count+1
				d.touch(l)
			}
			data, joinable = append(data, p.loose...), i >= int(l.taken)
		}
		clear(l.pieces[len(kept):])
		l.pieces = kept
	}
	if count == 0 {
		return
	}
	made := d.pages.newPage(data)
	made.live, made.born = len(data), d.stretch
	for _, p := range packed {
		p.page = made
	}
	d.pages.looseBytes, d.pages.pieces = d.pages.looseBytes-len(data), d.pages.pieces+count
	d.pages.adopt(made)
	d.gauge()
}

// compact makes the rows of small and sparse pages loose again, so that the next page has them. Otherwise a dead
// destination would get a piece at each checkpoint, and with it keep the rows of the healthy on disk.
func (d *Depot) compact() {
	recalled := map[*page][]byte{}
	for _, p := range d.wasteful() {
		whole := piece{page: p, size: int32(p.Size)}
		_ = d.unlocked(func() (err error) { // A page that cannot be read now stays as it is.
			recalled[p], err = d.read(whole)
			return err
		})
	}
	if len(recalled) == 0 {
		return
	}
	for l := range d.nonEmpty {
		for i := int(l.taken); i < len(l.pieces); i++ {
			if p := &l.pieces[i]; p.page != nil && recalled[p.page] != nil {
				d.pages.forget(*p)
				p.loose, p.page = slices.Clone(recalled[p.page][p.offset:][:p.size]), nil
				d.pages.looseBytes += int(p.size)
				d.loose.add(l)
			}
		}
	}
}

// wasteful returns pages that are worth rewriting. Among the latest it takes only those that are not much
// larger than the rest together, so a row is rewritten a number of times that grows with the logarithm of the backlog.
func (d *Depot) wasteful() (chosen []*page) {
	pinned := map[*page]bool{}
	for l := range d.busy {
		for _, p := range l.pieces[:l.taken] {
			pinned[p.page] = true
		}
	}
	var latest, thin []*page
	size, thinSize, growing := 0, 0, true
	for _, p := range slices.Backward(d.pages.all) {
		if p.born+settledAge > d.stretch || pinned[p] {
			continue
		}
		growing = growing && size+p.live <= looseBytes && (len(latest) == 0 || p.live <= 2*size+smallBytes)
		if growing {
			latest, size = append(latest, p), size+p.live
		}
		if p.live < p.Size/sparse && thinSize+p.live <= looseBytes {
			thin, thinSize = append(thin, p), thinSize+p.live
		}
	}
	if len(latest) >= mergedPages {
		return latest
	}
	return thin
}
