package tsalps;

import java.util.concurrent.CompletableFuture;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.operators.coordination.OperatorEvent;

/**
 * Keeps checkpoints frequent for just as long as the rows of a {@link StreamOutput} wait for one to be published.
 *
 * <p>A job has two intervals, and the coordinators of its operators choose between them. Flink meant the longer one for a
 * source's backlog. Here it holds while no sink has unpublished rows, so output is prompt with no controller to see to that.
 */
final class Prompt extends Coordinated.Coordinator {
    /** Flink takes the longer interval if any operator asks for it, so all ask under one name. */
    private static final OperatorID ALL_SINKS = new OperatorID(0, 0);

    /** A task sends this with its first row after a checkpoint. */
    record Waiting() implements OperatorEvent {}

    /** Has the ids of the last checkpoint that was begun, and of the first that publishes all that has been written. */
    private static final class Progress {
        long begun;
        long needed;
    }

    private final Progress progress = shared(Progress.class, Progress::new);

    Prompt(Context context) {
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
        try {
            context.getCheckpointCoordinator().setIsProcessingBacklog(ALL_SINKS, relaxed);
        } catch (LinkageError | RuntimeException unavailable) {
            // The call is internal to Flink. Without it the job keeps the short interval, which is no reason to fail it.
        }
    }
}
