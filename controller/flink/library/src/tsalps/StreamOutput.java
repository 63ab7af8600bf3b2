package tsalps;

import java.io.BufferedOutputStream;
import java.io.IOException;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.functions.sink.filesystem.OutputFileConfig;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;

/**
 * Spells the rows of an endless job for Flink's file sink, which publishes whole parts at each checkpoint, and tells a
 * {@link Prompt} of them. That must not take an operator of its own: Flink finds the state of a Kafka sink by how many
 * operators come before it in the whole graph, so one more would part that sink from its savepoints.
 */
final class StreamOutput extends Coordinated.Task<RowData> {
    private final Destination destination;
    private transient LongCounter counter;
    /** Says that the coordinator knows of the rows since the last checkpoint. */
    private boolean told;

    private StreamOutput(StreamOperatorParameters<byte[]> parameters, Destination destination) {
        super(parameters);
        this.destination = destination;
    }

    /** With no exchange on the way to the sink, the updates of a key stay in their order. */
    static DataStream<byte[]> spell(DataStream<RowData> rows, Destination destination, String state) {
        Coordinated<RowData> spellers = new Coordinated<>(task -> new StreamOutput(task, destination), Prompt::new);
        return rows.transform("spell", PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO, spellers).uid(state + "-claim")
                .setParallelism(rows.getParallelism());
    }

    static DataStreamSink<byte[]> publish(DataStream<byte[]> texts, Destination destination, String state) {
        Encoder encoder = destination.encoder();
        FileSink<byte[]> parts =
                FileSink.forBulkFormat(Inputs.path(destination.url()), (BulkWriter.Factory<byte[]>) out -> new Part(encoder, out))
                .withBucketAssigner(new BasePathBucketAssigner<>())
                .withOutputFileConfig(new OutputFileConfig("part", encoder.extension()))
                .build();
        return texts.sinkTo(parts).name(destination.isRejects() ? "rejects" : "write").uid(state)
                .setParallelism(texts.getParallelism());
    }

    /**
     * The state says which directory the job has claimed. Nothing is published before a checkpoint that has the claim,
     * so any part in a directory that is not claimed is another run's.
     */
    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        ListState<String> claims = context.getOperatorStateStore()
                .getUnionListState(new ListStateDescriptor<>("claims", String.class));
        boolean claimed = false;
        for (String url : claims.get()) {
            claimed |= url.equals(destination.url());
        }
        claims.clear();
        if (destination.keeps() && !destination.isTrial() && getRuntimeContext().getTaskInfo().getIndexOfThisSubtask() == 0) {
            claims.add(destination.url());
            if (!claimed) {
                destination.claim();
                destination.removeReplacedParts();
            }
        }
    }

    @Override
    public void snapshotState(StateSnapshotContext context) {
        told = false;
    }

    @Override
    public void open() {
        counter = destination.counter(getRuntimeContext());
    }

    @Override
    public void processElement(StreamRecord<RowData> row) {
        byte[] text = destination.take(row.getValue(), counter);
        if (text == null) {
            return;
        }
        if (!told) {
            told = true;
            coordinator.sendEventToCoordinator(new Prompt.Waiting());
        }
        output.collect(row.replace(text));
    }

    private static final class Part implements BulkWriter<byte[]> {
        private final Encoder encoder;
        private final BufferedOutputStream out;
        private byte[] before;

        Part(Encoder encoder, FSDataOutputStream out) {
            this.encoder = encoder;
            this.out = new BufferedOutputStream(out, 64 << 10);
            before = encoder.head();
        }

        @Override
        public void addElement(byte[] text) throws IOException {
            out.write(before);
            out.write(text);
            out.write('\n');
            before = encoder.separator();
        }

        @Override
        public void flush() throws IOException {
            out.flush();
        }

        @Override
        public void finish() throws IOException {
            out.write(encoder.tail());
            flush();
        }
    }
}
