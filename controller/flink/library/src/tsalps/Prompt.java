package tsalps;

import java.util.concurrent.CompletableFuture;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.operators.coordination.OperatorEvent;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Keeps checkpoints frequent for just as long as rows wait for one to be published.
 *
 * <p>A job has two intervals, and the coordinators of its operators choose between them. Flink meant the longer one for a
 * source's backlog. Here it holds while no sink has unpublished rows, so output is prompt with no controller to see to that.
 */
final class Prompt extends Coordinated.Task {
    private record Waiting() implements OperatorEvent {}

    /** Says that the coordinator knows of the rows since the last checkpoint. */
    private boolean told;

    private Prompt(StreamOperatorParameters<byte[]> parameters) {
        super(parameters);
    }

    static DataStream<byte[]> attach(DataStream<byte[]> texts, String state) {
        return texts.transform("prompt", texts.getType(), new Coordinated(Prompt::new, Pacer::new))
                .uid(state + "-prompt").setParallelism(texts.getParallelism());
    }

    @Override
    public void processElement(StreamRecord<byte[]> text) {
        if (!told) {
            told = true;
            coordinator.sendEventToCoordinator(new Waiting());
        }
        output.collect(text);
    }

    @Override
    public void snapshotState(StateSnapshotContext context) {
        told = false;
    }

    /** Has the ids of the last checkpoint that was begun, and of the first that publishes all that has been written. */
    private static final class Progress {
        long begun;
        long needed;
    }

    private static final class Pacer extends Coordinated.Coordinator {
        /** Flink takes the longer interval if any operator asks for it, so all ask under one name. */
        private static final OperatorID ALL_SINKS = new OperatorID(0, 0);

        private final Progress progress = shared(Progress.class, Progress::new);

        Pacer(Context context) {
            super(context);
        }

        @Override
        public void checkpointCoordinator(long checkpoint, CompletableFuture<byte[]> state) {
            progress.begun = checkpoint;
            super.checkpointCoordinator(checkpoint, state);
        }

        @Override
        public void handleEventFromOperator(int task, int attempt, OperatorEvent waiting) {
            progress.needed = progress.begun + 1;
            relax(false);
        }

        @Override
        public void notifyCheckpointComplete(long checkpoint) {
            relax(checkpoint >= progress.needed);
        }

        private void relax(boolean relaxed) {
            context.getCheckpointCoordinator().setIsProcessingBacklog(ALL_SINKS, relaxed);
        }
    }
}
