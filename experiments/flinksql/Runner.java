import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.utils.DataTypeUtils;

/**
 * Times SQL queries on a Flink cluster inside this JVM. It prints "answer" when it is ready, and then reads a request
 * from each line, with tabs between the parts: the mode, a directory for the rows, the declarations, and the query.
 * A declaration may be "SHARE table". It runs the query once and prints "answer SECONDS PROCESSOR_SECONDS". Any failure ends it.
 */
public final class Runner {
    private static final int CORES = Runtime.getRuntime().availableProcessors();
    private static final String SHARE = "SHARE ";

    public static void main(String[] args) {
        try {
            serve();
        } catch (Throwable failure) {
            failure.printStackTrace();
        }
        Runtime.getRuntime().halt(1);
    }

    private static void serve() throws Exception {
        MiniCluster cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
                .setConfiguration(settings()).setNumTaskManagers(1).setNumSlotsPerTaskManager(CORES).build());
        cluster.start();
        System.out.println("answer");

        // Planning is not timed, and is done once for all the runs of a query.
        Map<String, JobGraph> plans = new HashMap<>();
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String request; (request = requests.readLine()) != null; ) {
            JobGraph job = plans.computeIfAbsent(request, text -> plan(text.split("\t")));
            job.setJobID(new JobID());
            long began = System.nanoTime(), used = processorNanos();
            cluster.executeJobBlocking(job);
            System.out.println("answer " + (System.nanoTime() - began) / 1e9 + " " + (processorNanos() - used) / 1e9);
        }
    }

    private static JobGraph plan(String[] request) {
        Configuration config = settings();
        config.setString("execution.runtime-mode", request[0]);
        StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
        StreamTableEnvironment tables =
                StreamTableEnvironment.create(env, EnvironmentSettings.newInstance().withConfiguration(config).build());
        for (int i = 2; i < request.length - 1; i++) {
            if (request[i].startsWith(SHARE)) {
                share(tables, request[i].substring(SHARE.length()));
            } else {
                tables.executeSql(request[i]);
            }
        }
        TableDescriptor sink = TableDescriptor.forConnector("filesystem").option("path", request[1]).format("json")
                .option("json.timestamp-format.standard", "ISO-8601").build();
        tables.createStatementSet().addInsert(sink, tables.sqlQuery(request[request.length - 1])).attachAsDataStream();
        return env.getStreamGraph().getJobGraph();
    }

    /** Hides a table behind a stream. Otherwise the planner reads its files once for each different filter. */
    private static void share(StreamTableEnvironment tables, String name) {
        Table table = tables.from(name);
        DataType unconverted = DataTypeUtils.toInternalDataType(table.getResolvedSchema().toSourceRowDataType());
        tables.createTemporaryView(name, tables.toDataStream(table, unconverted));
    }

    private static Configuration settings() {
        Configuration config = new Configuration();
        for (String key : new String[] {"rest.address", "rest.bind-address", "jobmanager.rpc.address",
                "jobmanager.bind-host", "taskmanager.host", "taskmanager.bind-host"}) {
            config.setString(key, "127.0.0.1");
        }
        String tuning = """
                rest.bind-port 0
                restart-strategy.type none
                jobmanager.scheduler Default
                taskmanager.memory.managed.size 2g
                taskmanager.memory.network.min 256m
                taskmanager.memory.network.max 256m
                pipeline.object-reuse true
                execution.buffer-timeout.enabled false
                execution.batch-shuffle-mode ALL_EXCHANGES_PIPELINED
                table.local-time-zone UTC
                table.exec.mini-batch.enabled true
                table.exec.mini-batch.allow-latency 1s
                table.exec.mini-batch.size 50000
                table.optimizer.agg-phase-strategy TWO_PHASE
                """;
        tuning.lines().map(line -> line.split(" ")).forEach(pair -> config.setString(pair[0], pair[1]));
        config.setString("parallelism.default", Integer.toString(CORES));
        return config;
    }

    private static long processorNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }
}
