package tsalps;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.DynamicParallelismInference;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.metrics.Counter;
import org.apache.flink.table.data.RowData;

/**
 * Reads files. Flink's own source tells no line numbers, and never sees what is added to a file that it has read.
 * In a trial, replay is not null and stands for them.
 */
record FileSource(Spelling spelling, String url, boolean follow, long lateness, Replay replay)
        implements Source<RowData, Split, Split[]>, DynamicParallelismInference {

    @Override
    public Boundedness getBoundedness() {
        return follow ? Boundedness.CONTINUOUS_UNBOUNDED : Boundedness.BOUNDED;
    }

    @Override
    public int inferParallelism(Context context) {
        try {
            return Math.max(1, Math.min(Inputs.matching(url).size(), context.getParallelismInferenceUpperBound()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public SplitEnumerator<Split, Split[]> createEnumerator(SplitEnumeratorContext<Split> context) throws IOException {
        List<Split> splits = new ArrayList<>();
        long arrival = System.currentTimeMillis();
        for (String path : follow ? List.of(url) : Inputs.required(url).stream().map(Inputs.File::path).toList()) {
            Split split = new Split();
            split.id = path;
            split.arrival = arrival;
            if (!follow) {
                split.cursors.add(Cursor.of(path, splits.size()));
            }
            splits.add(split);
        }
        return new Dealer(context, new ArrayDeque<>(splits));
    }

    @Override
    public SplitEnumerator<Split, Split[]> restoreEnumerator(SplitEnumeratorContext<Split> context, Split[] splits) {
        return new Dealer(context, new ArrayDeque<>(List.of(splits)));
    }

    @Override
    public SimpleVersionedSerializer<Split> getSplitSerializer() {
        return Split.serializer(Split.class);
    }

    @Override
    public SimpleVersionedSerializer<Split[]> getEnumeratorCheckpointSerializer() {
        return Split.serializer(Split[].class);
    }

    @Override
    public SourceReader<RowData, Split> createReader(SourceReaderContext context) {
        return new Reader(context);
    }

    /** Gives the next split to whoever asks. */
    private record Dealer(SplitEnumeratorContext<Split> context, Deque<Split> splits) implements SplitEnumerator<Split, Split[]> {
        @Override
        public void handleSplitRequest(int task, String host) {
            if (!context.registeredReaders().containsKey(task)) {
                return;
            }
            if (splits.isEmpty()) {
                context.signalNoMoreSplits(task);
            } else {
                context.assignSplit(splits.remove(), task);
            }
        }

        @Override
        public void addSplitsBack(List<Split> returned, int task) {
            splits.addAll(returned);
        }

        @Override
        public Split[] snapshotState(long checkpoint) {
            return splits.toArray(Split[]::new);
        }

        @Override
        public void start() {}

        @Override
        public void addReader(int task) {}

        @Override
        public void close() {}
    }

    /** Has one split at a time. */
    private final class Reader implements SourceReader<RowData, Split> {
        private final SourceReaderContext context;
        private final Counter records;
        private Split split;
        private volatile Reading reading;
        private boolean isLast;
        private CompletableFuture<Void> available = new CompletableFuture<>();

        Reader(SourceReaderContext context) {
            this.context = context;
            records = context.metricGroup().getIOMetricGroup().getNumRecordsInCounter();
            context.metricGroup().setPendingRecordsGauge(() -> {
                Reading current = reading;
                return current == null ? 0 : current.pending();
            });
        }

        @Override
        public void start() {
            if (split == null) {
                context.sendSplitRequest();
            }
        }

        @Override
        public InputStatus pollNext(ReaderOutput<RowData> output) throws IOException {
            if (split == null) {
                return isLast ? InputStatus.END_OF_INPUT : InputStatus.NOTHING_AVAILABLE;
            }
            if (reading == null) {
                reading = replay != null ? new Replaying(spelling, replay, lateness, split)
                        : follow ? new Following(spelling, url, lateness, split) : Reading.once(spelling, split);
            }
            InputStatus status = reading.poll(output);
            if (status == InputStatus.MORE_AVAILABLE) {
                records.inc();
            } else if (status == InputStatus.END_OF_INPUT) {
                close();
                split = null;
                context.sendSplitRequest();
                return InputStatus.NOTHING_AVAILABLE;
            }
            return status;
        }

        @Override
        public CompletableFuture<Void> isAvailable() {
            available = new CompletableFuture<Void>().completeOnTimeout(null, Following.SCAN_MILLIS, TimeUnit.MILLISECONDS);
            return available;
        }

        @Override
        public void addSplits(List<Split> splits) {
            splits.forEach(given -> split = given);
            available.complete(null);
        }

        @Override
        public void notifyNoMoreSplits() {
            isLast = true;
            available.complete(null);
        }

        @Override
        public List<Split> snapshotState(long checkpoint) {
            return split == null ? List.of() : List.of(split);
        }

        @Override
        public void close() throws IOException {
            if (reading != null) {
                reading.close();
                reading = null;
            }
        }
    }
}
