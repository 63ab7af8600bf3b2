package tsalps;

import java.io.IOException;
import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.List;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/**
 * Where a write or the rejects go: a file, or a directory if url ends in a slash. earlier is what becomes of an earlier
 * run's output: refuse, overwrite, append or set-aside. action is keep, or for rejects skip or halt.
 */
record Destination(Encoder encoder, String url, String earlier, String action) implements Serializable {
    boolean isDirectory() {
        return url.endsWith("/");
    }

    /** The rows of a trial are spelled, and go nowhere. */
    boolean isTrial() {
        return url.isEmpty();
    }

    boolean isRejects() {
        return encoder.spelling().is("rejects");
    }

    boolean keeps() {
        return action.equals("keep") && !url.equals("/dev/null");
    }

    /** Returns the accumulator by which the job tells how many rows it has written or rejected. */
    LongCounter counter(RuntimeContext context) {
        return context.getLongCounter(isRejects() ? "rejected" : "written");
    }

    /** Returns null for a row that is not to be written, as the old value of one that has changed is not. */
    byte[] take(RowData row, LongCounter counter) {
        if (row.getRowKind() == RowKind.UPDATE_BEFORE || row.getRowKind() == RowKind.DELETE) {
            return null;
        }
        if (action.equals("halt")) {
            throw new Refusal("a record is rejected, and the action is halt: "
                    + new String(encoder.encode(row), StandardCharsets.UTF_8));
        }
        counter.add(1);
        return keeps() ? encoder.line(row) : null;
    }

    List<String> parts() throws IOException {
        return Inputs.names(url).stream().filter(name -> name.matches("part-.*\\.(txt|jsonl|csv|tsv|avro|geojson)")).toList();
    }

    /** Is called before a job first writes. It refuses what the job may not change, and sets aside earlier rejects. */
    void claim() throws IOException {
        if (earlier.equals("set-aside")) {
            setAside();
        } else if (isDirectory() && earlier.equals("refuse") && !parts().isEmpty()) {
            throw refusal("it holds the part files of an earlier run; move them or choose another directory; "
                    + "tsalps run also takes --overwrite to replace them, or --append");
        } else if (!isDirectory() && isLocal() && Inputs.status(url) != null
                && !Files.isRegularFile(java.nio.file.Path.of(url))) {
            throw refusal("it is no plain file; for a directory, end the URL in \"/\"");
        }
    }

    /** A directory itself stays, since other tasks may have begun their parts in it. */
    private void setAside() throws IOException {
        String name = Texts.trimEnd(url, c -> c == '/');
        int number = 1;
        while (Inputs.status(name + "." + number) != null) {
            number++;
        }
        if (!isDirectory() && Inputs.status(name) != null) {
            rename(name, name + "." + number);
        }
        for (String part : parts()) {
            rename(url + part, name + "." + number + "/" + part);
        }
    }

    boolean isLocal() {
        return Inputs.isLocal(url);
    }

    void removeReplacedParts() throws IOException {
        for (String part : earlier.equals("overwrite") ? parts() : List.<String>of()) {
            remove(url + part);
        }
    }

    Refusal refusal(String cause) {
        return new Refusal("cannot write " + url + ": " + cause);
    }

    static void rename(String from, String to) throws IOException {
        if (!Inputs.path(from).getFileSystem().rename(Inputs.path(from), Inputs.path(to))) {
            throw new IOException("cannot rename " + from + " to " + to);
        }
    }

    static void remove(String url) throws IOException {
        Inputs.path(url).getFileSystem().delete(Inputs.path(url), true);
    }
}
