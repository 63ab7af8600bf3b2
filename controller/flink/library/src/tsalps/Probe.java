package tsalps;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.operators.coordination.OperatorEvent;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.LatencyMarker;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Stands for a sink in a trial. It drops the rows, and tells the {@link Referee} of the marks that reach it. */
final class Probe extends Coordinated.Task<byte[]> {
    private static final long PERIOD_MILLIS = 50;

    record Mark(OperatorID read, long arrival, long latencyMillis) implements Serializable {}

    record Marks(List<Mark> marks) implements OperatorEvent {}

    /** Is false for the rejects, whose way is shorter than that of any row. */
    private final boolean measures;
    private List<Mark> marks = new ArrayList<>();

    private Probe(StreamOperatorParameters<byte[]> parameters, boolean measures) {
        super(parameters);
        this.measures = measures;
    }

    static DataStreamSink<byte[]> attach(DataStream<byte[]> texts, String state, boolean measures, long detectionMillis) {
        Coordinated<byte[]> probes =
                new Coordinated<>(task -> new Probe(task, measures), context -> new Referee(context, detectionMillis));
        int tasks = texts.getParallelism();
        return texts.transform("probe", texts.getType(), probes).uid(state + "-probe").setParallelism(tasks)
                .sinkTo(new DiscardingSink<>()).name("discard").uid(state).setParallelism(tasks);
    }

    @Override
    public void open() {
        getProcessingTimeService().scheduleWithFixedDelay(due -> report(), PERIOD_MILLIS, PERIOD_MILLIS);
    }

    private void report() {
        if (!marks.isEmpty()) {
            coordinator.sendEventToCoordinator(new Marks(marks));
            marks = new ArrayList<>();
        }
    }

    @Override
    public void processLatencyMarker(LatencyMarker mark) {
        if (measures) {
            long arrival = mark.getMarkedTime();
            marks.add(new Mark(mark.getOperatorId(), arrival, (Replay.now() - arrival) / 1_000_000));
        }
    }

    @Override
    public void processElement(StreamRecord<byte[]> text) {}
}
