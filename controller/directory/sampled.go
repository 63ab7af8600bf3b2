package directory

import (
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
)

// Sampled refuses a request for the records of a step unless some can pass it. It returns the pipeline if that is a member.
func (d *Directory) Sampled(name, step string) (*raftstore.Member, error) {
	s, err := d.find(name)
	if err != nil {
		return nil, err
	}
	spec, state := s.Spec, s.Record.Phase
	if s.member != nil {
		state = s.AsGroup().Member(s.member, view.Figures{}).State
		if spec, err = s.member.Latest().Parse(); err != nil {
			return nil, err
		}
	}
	switch _, err := view.FindStep(spec, step); {
	case spec.Flink != nil:
		return nil, view.Invalid("%q runs on Flink, whose records cannot be sampled: read them at its sink", name)
	case spec.Group:
		return nil, view.Invalid("%q is a group, whose records are those of its members: name one of them", name)
	case err != nil:
		return nil, err
	case state != raftstore.Running:
		return nil, view.Conflict("%q is %s, so no records pass: 'tsalps status %[1]s' says more", name, state)
	}
	return s.member, nil
}
