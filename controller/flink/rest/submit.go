package rest

import (
	"bytes"
	"context"
	"fmt"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const uploadTimeout = 2 * time.Minute

// Submit starts the job of a serialized execution plan, which has the job's id in it.
func (c *Client) Submit(ctx context.Context, plan []byte, jars ...[]byte) error {
	files, names := map[string][]byte{"plan.bin": plan}, make([]string, len(jars))
	for i, jar := range jars {
		names[i] = fmt.Sprintf("job-%d.jar", i)
		files[names[i]] = jar
	}
	request := fmt.Sprintf(`{"executionPlanFileName":"plan.bin","jobJarFileNames":["%s"],"jobArtifactFileNames":[]}`,
		strings.Join(names, `","`))
	var body bytes.Buffer // Writes to it do not fail.
	form := multipart.NewWriter(&body)
	_ = form.WriteField("request", request)
	for name, content := range files {
		file, _ := form.CreateFormFile(name, name)
		_, _ = file.Write(content)
	}
	_ = form.Close()
	return c.send(ctx, message{http.MethodPost, "/jobs", form.FormDataContentType(), body.Bytes(), uploadTimeout}, nil)
}

// Accumulators returns, by name, those of a job that are integers.
func (c *Client) Accumulators(ctx context.Context, job string) (map[string]int64, error) {
	var answer struct {
		Accumulators []struct{ Name, Value string } `json:"user-task-accumulators"`
	}
	err := c.get(ctx, jobPath(job)+"/accumulators", &answer)
	counts := map[string]int64{}
	for _, accumulator := range answer.Accumulators {
		if count, err := strconv.ParseInt(accumulator.Value, 10, 64); err == nil {
			counts[accumulator.Name] = count
		}
	}
	return counts, err
}
