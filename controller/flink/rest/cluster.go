package rest

import (
	"context"
	"fmt"
	"maps"
	"strings"
)

// Overview is a cluster at a glance.
type Overview struct {
	Version      string `json:"flink-version"`
	TaskManagers int    `json:"taskmanagers"`
	Slots        int    `json:"slots-total"`
	FreeSlots    int    `json:"slots-available"`
}

// Overview returns the cluster's version and size.
func (c *Client) Overview(ctx context.Context) (overview Overview, err error) {
	if err = c.get(ctx, "/overview", &overview); err == nil && overview.Version == "" {
		err = fmt.Errorf("%s does not tell a version of Flink; check that the URL is that of Flink's dashboard", c.URL())
	}
	return overview, err
}

// TaskManager is a process that offers slots.
type TaskManager struct {
	ID        string `json:"id"`
	Slots     int    `json:"slotsNumber"`
	FreeSlots int    `json:"freeSlots"`
	Memory    struct {
		Bytes int64 `json:"totalProcessMemory"`
	} `json:"memoryConfiguration"`
}

// TaskManagers lists those that are registered.
func (c *Client) TaskManagers(ctx context.Context) ([]TaskManager, error) {
	var answer struct{ TaskManagers []TaskManager }
	err := c.get(ctx, "/taskmanagers", &answer)
	return answer.TaskManagers, err
}

// Settings is Flink's configuration by key. A key that has its default value is missing.
type Settings map[string]string

// is reports whether a key has a value, in any case, as Flink reads it.
func (s Settings) is(key, value string) bool {
	return strings.EqualFold(strings.TrimSpace(s[key]), value)
}

// Settings returns the JobManager's configuration.
func (c *Client) Settings(ctx context.Context) (Settings, error) {
	var entries []struct{ Key, Value string }
	err := c.get(ctx, "/jobmanager/config", &entries)
	settings := Settings{}
	for _, entry := range entries {
		settings[entry.Key] = entry.Value
	}
	return settings, err
}

// JobSettings returns the JobManager's configuration, overlaid with the parameters that the job publishes.
func (c *Client) JobSettings(ctx context.Context, job string) (Settings, error) {
	settings, err := c.Settings(ctx)
	if err != nil {
		return nil, err
	}
	var answer struct {
		Execution struct {
			User Settings `json:"user-config"`
		} `json:"execution-config"`
	}
	err = c.get(ctx, jobPath(job)+"/config", &answer)
	maps.Copy(settings, answer.Execution.User)
	return settings, err
}
