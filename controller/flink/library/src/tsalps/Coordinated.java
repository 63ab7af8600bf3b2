package tsalps;

import java.io.Serializable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;
import org.apache.flink.runtime.operators.coordination.OperatorEventGateway;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.AbstractStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.CoordinatedOperatorFactory;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;

/** Makes an operator that gives spelled rows, and whose tasks report to a coordinator in the JobManager. That keeps no state. */
final class Coordinated<In> extends AbstractStreamOperatorFactory<byte[]>
        implements OneInputStreamOperatorFactory<In, byte[]>, CoordinatedOperatorFactory<byte[]> {

    interface Maker<From, Made> extends Serializable {
        Made make(From from);
    }

    private final Maker<StreamOperatorParameters<byte[]>, Task<In>> tasks;
    private final Maker<OperatorCoordinator.Context, Coordinator> coordinators;

    Coordinated(Maker<StreamOperatorParameters<byte[]>, Task<In>> tasks,
            Maker<OperatorCoordinator.Context, Coordinator> coordinators) {
        this.tasks = tasks;
        this.coordinators = coordinators;
    }

    @Override
    @SuppressWarnings("unchecked")
    public <T extends StreamOperator<byte[]>> T createStreamOperator(StreamOperatorParameters<byte[]> parameters) {
        return (T) tasks.make(parameters);
    }

    @Override
    @SuppressWarnings("rawtypes")
    public Class<Task> getStreamOperatorClass(ClassLoader loader) {
        return Task.class;
    }

    @Override
    public OperatorCoordinator.Provider getCoordinatorProvider(String name, OperatorID id) {
        return new Provider(id, coordinators);
    }

    private record Provider(OperatorID getOperatorId, Maker<OperatorCoordinator.Context, Coordinator> coordinators)
            implements OperatorCoordinator.Provider {
        @Override
        public OperatorCoordinator create(OperatorCoordinator.Context context) {
            return coordinators.make(context);
        }
    }

    abstract static class Task<In> extends AbstractStreamOperator<byte[]> implements OneInputStreamOperator<In, byte[]> {
        final transient OperatorEventGateway coordinator;

        Task(StreamOperatorParameters<byte[]> parameters) {
            super(parameters);
            OperatorID id = parameters.getStreamConfig().getOperatorID();
            coordinator = parameters.getOperatorEventDispatcher().getOperatorEventGateway(id);
            // Flink tells a coordinator that a task has taken its checkpoint only if the task listens to it.
            parameters.getOperatorEventDispatcher().registerEventHandler(id, event -> {});
        }
    }

    /** Flink calls all the coordinators of a job from one thread. */
    abstract static class Coordinator implements OperatorCoordinator {
        final Context context;

        Coordinator(Context context) {
            this.context = context;
        }

        /** Returns the one object of a class that the coordinators of a job share. */
        <T> T shared(Class<T> type, Supplier<T> first) {
            return type.cast(context.getCoordinatorStore().compute(type, (key, known) -> known == null ? first.get() : known));
        }

        @Override
        public void checkpointCoordinator(long checkpoint, CompletableFuture<byte[]> state) {
            state.complete(new byte[0]);
        }

        @Override
        public void resetToCheckpoint(long checkpoint, byte[] state) {}

        @Override
        public void subtaskReset(int task, long checkpoint) {}

        @Override
        public void executionAttemptFailed(int task, int attempt, Throwable cause) {}

        @Override
        public void executionAttemptReady(int task, int attempt, SubtaskGateway gateway) {}

        @Override
        public void start() {}

        @Override
        public void close() {}
    }
}
