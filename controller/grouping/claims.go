package grouping

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// jobClaim starts the claim to scale a job on Flink. The cluster's URL and the job's name follow.
const jobClaim = "flink "

// ClaimsOf returns the files and directories that a pipeline writes, on a disk or in a store, or the job that it scales.
// They go by names alone: a leader may not see the workers' disks.
func ClaimsOf(spec *pipeline.Spec) []string {
	if spec.Adopts() && !spec.Advise {
		return []string{jobClaim + spec.Flink.URL + " " + spec.Flink.Job}
	}
	var writes []*pipeline.Write
	for _, step := range spec.Steps {
		if write, isWrite := step.Operation.(*pipeline.Write); isWrite {
			writes = append(writes, write)
		}
	}
	return placesOf(spec.Rejection, writes)
}

func placesOf(rejection pipeline.Rejection, writes []*pipeline.Write) (claims []string) {
	urls := []string{rejection.URL()}
	for _, write := range writes {
		urls = append(urls, write.URL)
	}
	for _, url := range urls {
		switch {
		case url != "" && url != pipeline.StandardStream && !strings.Contains(url, "://") && !strings.HasPrefix(url, "/dev/"):
			claims = append(claims, filepath.Clean(url))
		case strings.HasPrefix(url, "s3://"), strings.HasPrefix(url, "hdfs://"):
			claims = append(claims, url)
		}
	}
	return claims
}

func checkClaims(c *Candidate) error {
	for i, place := range c.Claims {
		if slices.Contains(c.Claims[:i], place) {
			return view.Invalid("%q writes to %q twice: give each output a path of its own", c.Definition.Name, place)
		}
	}
	return nil
}

// claimBook says which jobs will have each place once a batch counts. A place is for one job, whose members may share it.
type claimBook struct {
	known Known
	// released counts the claims that the batch gives up, and taken has a job of each that it makes.
	released map[claim]int
	taken    map[string]string
}

type claim struct{ place, job string }

func (b *claimBook) release(job string, places []string) {
	for _, place := range places {
		b.released[claim{place, job}]++
	}
}

func (b *claimBook) releaseMember(member *raftstore.Member) {
	if b.release(member.Group, member.Claims); member.Successor != nil {
		b.release(member.Name(), member.Successor.Claims)
	}
}

// holders returns the jobs that have a place, but for one.
func (b *claimBook) holders(place, but string) (jobs []string) {
	for _, share := range b.known.Claimants(place) {
		if share.Job != but && share.Pipelines > b.released[claim{place, share.Job}] {
			jobs = append(jobs, share.Job)
		}
	}
	if job, taken := b.taken[place]; taken && job != but {
		jobs = append(jobs, job)
	}
	return jobs
}

// take gives the job of a name the places of a pipeline. It reports whether one of them is only borrowed: a group that
// catches up may have those of the older group, and of the others that follow that one, once it is merged.
func (b *claimBook) take(c *Candidate, job string, record *raftstore.Pipeline) (borrows bool, err error) {
	older, younger := job, record.Group && record.Follows != ""
	if younger {
		older = record.Follows
	}
	for _, place := range c.Claims {
		holders, own := b.holders(place, job), b.share(place, job)
		switch kin := b.kin(holders, older); {
		case len(holders) == 0:
			b.taken[place] = job
		case kin && younger && slices.Contains(holders, older):
			borrows = true
		case kin && (own.Pipelines > own.Held || b.taken[place] == job):
			// It has the place already, and the others borrow it.
		case kin && younger && (own.Held > 0 || blank(record)): // None can borrow from a blank one, so no two wait for each other.
			borrows = true
		default:
			return false, clash(holders[len(holders)-1], c.Definition.Name, place)
		}
	}
	return borrows, nil
}

func (b *claimBook) share(place, job string) raftstore.Share {
	for _, share := range b.known.Claimants(place) {
		if share.Job == job {
			return share
		}
	}
	return raftstore.Share{}
}

// kin reports whether each of some jobs is a group, or follows it.
func (b *claimBook) kin(jobs []string, group string) bool {
	return !slices.ContainsFunc(jobs, func(job string) bool {
		record, _ := b.known.Pipeline(job)
		return job != group && (record.Follows != group || !record.Group)
	})
}

func clash(holder, name, place string) error {
	if job, scales := strings.CutPrefix(place, jobClaim); scales {
		_, job, _ = strings.Cut(job, " ")
		return view.Conflict(`%q and %q would both scale the job %q: delete one, or give it "advise: true"`, holder, name, job)
	}
	return view.Conflict("%q and %q would both write to %q: give each a path of its own; "+
		"only pipelines of one source that start out in one file can share a path", holder, name, place)
}
