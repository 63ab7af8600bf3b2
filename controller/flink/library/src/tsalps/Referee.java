package tsalps;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.operators.coordination.CoordinationRequest;
import org.apache.flink.runtime.operators.coordination.CoordinationRequestHandler;
import org.apache.flink.runtime.operators.coordination.CoordinationResponse;
import org.apache.flink.runtime.operators.coordination.OperatorEvent;

/**
 * Runs a trial from inside the JobManager. It answers whoever has started it, makes it fail when they ask, and ends it
 * when they have stopped asking. Flink's own metrics would not do, as they are refreshed only every ten seconds.
 */
final class Referee extends Coordinated.Coordinator implements CoordinationRequestHandler {
    private static final long LEASE_MILLIS = 60_000;

    /** Package trials spells these. */
    enum Order implements CoordinationRequest { REPORT, FAIL }

    /**
     * Matches the type report of package trials. Times are in milliseconds, and 0 if they are not known. All that arrived
     * up to reachedNanos has got through the job, and latencies counts the marks since the last report.
     */
    record Report(long now, long reachedNanos, long checkpointed, Map<Long, Long> latencies) {}

    record Answer(byte[] json) implements CoordinationResponse {}

    /** What the referees of a job's sinks know together. */
    private static final class Score {
        /** By a read and a sink. */
        final Map<List<OperatorID>, Long> reached = new HashMap<>();
        Map<Long, Long> latencies = new HashMap<>();
        long asked = System.currentTimeMillis();
        long checkpointBegun;
        long checkpointed;
        /** Says that the job counts as dead, though Flink is yet to notice. */
        boolean dead;
    }

    private final Score score = shared(Score.class, Score::new);
    private final long detectionMillis;

    Referee(Context context, long detectionMillis) {
        super(context);
        this.detectionMillis = detectionMillis;
    }

    @Override
    public CompletableFuture<CoordinationResponse> handleCoordinationRequest(CoordinationRequest order) {
        score.asked = System.currentTimeMillis();
        if (order == Order.FAIL) {
            score.dead = true;
            CompletableFuture.delayedExecutor(detectionMillis, TimeUnit.MILLISECONDS)
                    .execute(() -> context.failJob(new Exception("this trial of TS-ALPS fails on purpose")));
        }
        long reached = score.dead ? 0 : score.reached.values().stream().min(Long::compare).orElse(0L);
        String report = Json.write(new Report(score.asked, reached, score.checkpointed, score.latencies));
        score.latencies = new HashMap<>();
        return CompletableFuture.completedFuture(new Answer(report.getBytes(StandardCharsets.UTF_8)));
    }

    @Override
    public void handleEventFromOperator(int task, int attempt, OperatorEvent event) {
        checkLease();
        for (Probe.Mark mark : ((Probe.Marks) event).marks()) {
            score.reached.merge(List.of(mark.read(), context.getOperatorId()), mark.arrival(), Math::max);
            score.latencies.merge(mark.latencyMillis(), 1L, Long::sum);
        }
    }

    /** A dead job completes no checkpoint. */
    @Override
    public void checkpointCoordinator(long checkpoint, CompletableFuture<byte[]> state) {
        checkLease();
        if (!score.dead) {
            score.checkpointBegun = System.currentTimeMillis();
            super.checkpointCoordinator(checkpoint, state);
        }
    }

    @Override
    public void notifyCheckpointComplete(long checkpoint) {
        score.checkpointed = score.checkpointBegun;
    }

    /** The default scheduler keeps its coordinators through a restart. */
    @Override
    public void resetToCheckpoint(long checkpoint, byte[] state) {
        score.reached.clear();
        score.dead = false;
    }

    private void checkLease() {
        if (System.currentTimeMillis() - score.asked > LEASE_MILLIS) {
            context.failJob(new Refusal("the tsalps that started this trial is gone"));
        }
    }
}
