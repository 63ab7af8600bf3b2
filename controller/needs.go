package controller

import (
	"time"

	"github.com/tsalps/tsalps/scaler"
)

// Needs is that of ALPS.
func (a *Advisor) Needs(horizon time.Duration) (needs []scaler.Need) {
	a.withALPS(func(alps *scaler.ALPS) { needs = alps.Needs(horizon) })
	return needs
}
