package tsalps;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.TwoInputTransformation;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.util.InstantiationUtil;

/**
 * Turns scripts into graphs that a cluster takes. Its argument is the directory of Flink's configuration. Each line of
 * its input is a request in JSON, which gives a program to plan or asks for the last one's graph, and gets one line back.
 */
public final class Planner {
    record Request(Program program, Job job) {}

    record Program(Map<String, String> settings, List<String> statements) {}

    record Job(String id, String savepoint, boolean allowLostState) {}

    record Vertex(String id, String name) {}

    record Answer(String failure, List<Vertex> vertices, byte[] graph) {}

    private static final Pattern VIEW = Pattern.compile("(?s)CREATE VIEW (`[^`]+`) AS\\n(.*)");

    private Planner() {}

    public static void main(String[] arguments) throws IOException {
        PrintStream answers = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        System.setOut(System.err);
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        JobGraph graph = null;
        for (String line; (line = requests.readLine()) != null; ) {
            Request request = Json.read(line, Request.class);
            Answer answer;
            try {
                if (request.program != null) {
                    graph = null;
                    graph = plan(arguments[0], request.program);
                    answer = new Answer(null, vertices(graph), null);
                } else {
                    Objects.requireNonNull(graph, "no script is planned");
                    answer = new Answer(null, null, serialize(graph, request.job));
                }
            } catch (Exception | LinkageError | AssertionError | StackOverflowError failure) {
                answer = new Answer(cause(failure), null, null);
            }
            answers.println(Json.write(answer));
        }
        System.exit(0);
    }

    private static JobGraph plan(String directory, Program program) {
        Configuration configuration = Files.exists(Path.of(directory, GlobalConfiguration.FLINK_CONF_FILENAME))
                ? GlobalConfiguration.loadConfiguration(directory) : new Configuration();
        // The scheduler is the cluster's affair. Named here, it would keep a batch job from sizing itself.
        configuration.removeKey("jobmanager.scheduler");
        program.settings.forEach(configuration::setString);
        Environment environment = new Environment(configuration);
        TableEnvironment tables =
                StreamTableEnvironment.create(environment, EnvironmentSettings.newInstance().withConfiguration(configuration)
                        .build());
        try {
            program.statements.forEach(statement -> execute(tables, statement));
        } catch (RuntimeException failure) {
            if (environment.graph == null) {
                throw failure;
            }
        }
        return environment.graph.getJobGraph();
    }

    /**
     * Flink parses a view of SQL again for each query that reads it, and does not know the copies for one if they hold a
     * lateral join. A view of a table is one tree that all share, so each step is planned and run once.
     */
    private static void execute(TableEnvironment tables, String statement) {
        Matcher view = VIEW.matcher(statement);
        if (view.matches()) {
            tables.createTemporaryView(view.group(1), tables.sqlQuery(view.group(2)));
        } else {
            tables.executeSql(statement);
        }
    }

    private static List<Vertex> vertices(JobGraph graph) {
        return graph.getVerticesSortedTopologicallyFromSources().stream()
                .map(vertex -> new Vertex(vertex.getID().toString(), vertex.getName())).toList();
    }

    private static byte[] serialize(JobGraph graph, Job job) throws IOException {
        graph.setJobID(JobID.fromHexString(job.id));
        graph.setSavepointRestoreSettings(job.savepoint.isEmpty()
                ? SavepointRestoreSettings.none() : SavepointRestoreSettings.forPath(job.savepoint, job.allowLostState));
        return InstantiationUtil.serializeObject(graph);
    }

    /**
     * Gives the first line of the deepest cause, and of the one around it if that names a setting. The rest may
     * quote secrets.
     */
    private static String cause(Throwable failure) {
        Throwable deepest = failure;
        while (deepest.getCause() != null && !String.valueOf(deepest.getMessage()).contains("for key '")) {
            deepest = deepest.getCause();
        }
        boolean plain = deepest.getMessage() != null && deepest instanceof RuntimeException;
        return (plain ? deepest.getMessage() : deepest.toString()).lines().findFirst().orElse("");
    }

    /** Keeps the graph that it is asked to run. */
    private static final class Environment extends StreamExecutionEnvironment {
        private static final Pattern MARK = Pattern.compile("(?i)TSALPS_STATE\\('([^ ']+) ([^']+)'\\)");
        StreamGraph graph;

        Environment(Configuration configuration) {
            super(configuration);
        }

        /**
         * Flink's ids follow from the shape of the graph, so an edit or a second phase would part an operator from its
         * state. Each keyed operator gets instead the state key that the compiler has marked just after it.
         */
        @Override
        public StreamGraph generateStreamGraph(List<Transformation<?>> sinks) {
            List<Transformation<?>> all = sinks.stream().flatMap(sink -> sink.getTransitivePredecessors().stream()).distinct()
                    .toList();
            for (Transformation<?> marked : all) {
                Matcher mark = MARK.matcher(String.valueOf(marked.getDescription()));
                Transformation<?> keyed = mark.find() ? marked : null;
                while (keyed != null && !isKeyed(keyed)) {
                    keyed = keyed.getInputs().size() == 1 ? keyed.getInputs().get(0) : null;
                }
                if (keyed != null && keyed.getUid() == null) {
                    keyed.setUid(mark.group(1));
                    keyed.setName(mark.group(2) + " (keyed)");
                }
            }
            all.stream().filter(operator -> isKeyed(operator) && operator.getUid() == null).forEach(operator -> {
                throw new IllegalStateException("the state of " + operator.getName()
                        + " belongs to no step, so it could not be restored");
            });
            return super.generateStreamGraph(sinks);
        }

        private static boolean isKeyed(Transformation<?> operator) {
            return operator instanceof OneInputTransformation<?, ?> one && one.getStateKeySelector() != null
                    || operator instanceof TwoInputTransformation<?, ?, ?> two && two.getStateKeySelector1() != null;
        }

        @Override
        public JobClient executeAsync(StreamGraph planned) {
            graph = planned;
            throw new UnsupportedOperationException("the graph is only kept");
        }
    }
}
