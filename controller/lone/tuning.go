package lone

import (
	"context"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/flink/trials"
	"github.com/tsalps/tsalps/controller/tuning"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

// Tune is tuning.Run for a pipeline that control manages, or is about to. It gives the subject its Advisor and Pictures.
func (h *Host) Tune(ctx context.Context, control *controller.Controller, subject tuning.Subject) {
	for control.Managing(subject.Spec.Name) == nil {
		if sleep.For(ctx, poll) != nil {
			return
		}
	}
	subject.Advisor, subject.Pictures = control.Managing(subject.Spec.Name), h.Directory
	if subject.Spec.Flink != nil {
		subject = trials.OnStages(subject)
	}
	tuning.Run(ctx, subject)
}
