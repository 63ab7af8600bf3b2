package provision

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	defaultLocalMax = 8
	// With less than leastMemory, the parts that Flink sets aside leave a TaskManager no heap.
	leastMemory, mostMemory = 1 << 30, 1 << 40
	objectName              = `[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?`
	sourceForms             = "write local://?max=8, or kubernetes://NAMESPACE/statefulset/NAME?max=20, or the same with deployment"
)

// Source is a provisioner as the user names it.
type Source struct {
	// Workload is nil for local processes.
	Workload *Workload
	Access   Access
	Min, Max int
	// Startup and Slots are zero unless they are given.
	Startup time.Duration
	Slots   int
	// Memory is that of a local TaskManager's whole process, and 0 unless it is given.
	Memory uint64
	// Flink is the URL of the cluster whose TaskManagers the machines are. It is empty for workers.
	Flink       string
	RestartJobs bool
}

// Workload names a StatefulSet or a Deployment. Kind is in lower case.
type Workload struct{ Namespace, Kind, Name string }

// Access says how to reach a Kubernetes API server.
type Access struct {
	// Server is an https URL. If it is empty, it is that of the pod's cluster, and the files default to its service account's.
	Server string
	// TokenFile is read for each call, as its token is replaced. With no CAFile, the system's roots count.
	TokenFile, CAFile string
}

// Name is the source without its options.
func (s Source) Name() string {
	if w := s.Workload; w != nil {
		return fmt.Sprintf("kubernetes://%s/%s/%s", w.Namespace, w.Kind, w.Name)
	}
	return "local://"
}

// ParseSources reads the URLs of a server's provisioners.
func ParseSources(texts []string) (sources []Source, err error) {
	for _, text := range texts {
		next, err := parseSource(text)
		if err != nil {
			return nil, err
		}
		for _, earlier := range sources {
			twice := earlier.Name() == next.Name() && (next.Workload != nil || earlier.Flink != "" && next.Flink != "")
			if twice || earlier.Flink == next.Flink {
				return nil, errors.New("give one for the workers and one for each Flink cluster, each with machines of its own")
			}
		}
		sources = append(sources, next)
	}
	return sources, nil
}

func parseSource(text string) (s Source, err error) {
	place, query, _ := strings.Cut(text, "?")
	options := map[string]any{"min": &s.Min, "max": &s.Max, "startup": &s.Startup, "flink": &s.Flink, "restart_jobs": &s.RestartJobs}
	pattern := regexp.MustCompile(`^kubernetes://(` + objectName + `)/((?i:statefulset|deployment))s?/(` + objectName + `)/?$`)
	switch parts := pattern.FindStringSubmatch(place); {
	case parts != nil:
		s.Workload, s.Min = &Workload{Namespace: parts[1], Kind: strings.ToLower(parts[2]), Name: parts[3]}, 1
		maps.Copy(options, s.Access.options())
	case place == "local://" || place == "local":
		s.Max, options["slots"], options["memory"] = defaultLocalMax, &s.Slots, &s.Memory
	default:
		return s, errors.New(sourceForms)
	}
	if err := readOptions(query, options); err != nil {
		return s, err
	}
	s.Flink = strings.TrimRight(s.Flink, "/")
	return s, s.check()
}

func (s *Source) check() error {
	flink, err := url.Parse(s.Flink)
	switch {
	case s.Max == 0:
		return errors.New("say how many machines it may have, as in ?max=20")
	case s.Min > s.Max:
		return fmt.Errorf("min=%d is more than max=%d", s.Min, s.Max)
	case s.Flink == "" && s.RestartJobs:
		return errors.New("restart_jobs is for TaskManagers, so it needs flink=URL")
	case s.Flink == "" && s.Memory > 0:
		return errors.New("memory is for TaskManagers, so it needs flink=URL")
	case s.Flink == "":
		return nil
	case err != nil || flink.Host == "" || flink.User != nil || flink.Scheme != "http" && flink.Scheme != "https":
		return errors.New("flink takes the url that its pipelines have, such as http://host:8081, with no user or password")
	default:
		return nil
	}
}

// ParseNode reads kubernetes://node/NAME.
func ParseNode(text string) (name string, access Access, err error) {
	place, query, _ := strings.Cut(text, "?")
	parts := regexp.MustCompile(`^kubernetes://node/(` + objectName + `)$`).FindStringSubmatch(place)
	if parts == nil {
		return "", access, errors.New("write kubernetes://node/NAME")
	}
	err = readOptions(query, access.options())
	return parts[1], access, err
}

func (a *Access) options() map[string]any {
	return map[string]any{"server": &a.Server, "token_file": &a.TokenFile, "ca_file": &a.CAFile}
}

// readOptions sets what each option of a query points to.
func readOptions(query string, options map[string]any) error {
	given, err := url.ParseQuery(query)
	if err != nil {
		return fmt.Errorf("%w; write options as ?min=1&max=20", err)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if len(given[name]) > 1 {
			return fmt.Errorf("%q is given twice", name)
		}
		text, takes := given.Get(name), ""
		switch value := options[name].(type) {
		case *string:
			*value = text
		case *int:
			if *value, err = strconv.Atoi(text); err != nil || *value < 0 || *value > MostMachines {
				takes = fmt.Sprint("a whole number up to ", MostMachines)
			}
		case *uint64:
			if *value, err = humanize.ParseBytes(text); err != nil || *value < leastMemory || *value > mostMemory {
				takes = "a size from 1GiB to 1TiB"
			}
		case *bool:
			if *value, err = strconv.ParseBool(text); err != nil {
				takes = "true or false"
			}
		case *time.Duration:
			if *value, err = time.ParseDuration(text); err != nil || *value <= 0 || *value > longestStartup {
				takes = "a time of up to 15m, such as 90s"
			}
		default:
			return fmt.Errorf("there is no option %q, only %s", name, strings.Join(slices.Sorted(maps.Keys(options)), ", "))
		}
		if takes != "" {
			return fmt.Errorf("%s takes %s, not %q", name, takes, text)
		}
	}
	return nil
}
