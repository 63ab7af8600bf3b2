package tsalps;

import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.OutputFormatProvider;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.connector.source.abilities.SupportsSourceWatermark;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.types.DataType;

/** The connector "tsalps", for files. Only the compiler writes its options, and only those of an endless job have a state. */
public final class Connector implements DynamicTableSourceFactory, DynamicTableSinkFactory {
    static final String NAME = "tsalps";

    @Override
    public String factoryIdentifier() {
        return NAME;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        return new Read(context.getCatalogTable().getOptions(), context.getPhysicalRowDataType());
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        return new Write(context.getCatalogTable().getOptions());
    }

    private static Spelling spelling(Map<String, String> options) {
        return Spelling.of(options.get(Spelling.OPTION));
    }

    private record Read(Map<String, String> options, DataType row) implements ScanTableSource, SupportsSourceWatermark {
        @Override
        public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
            FileSource source = new FileSource(spelling(options), options.get("path"),
                    Boolean.parseBoolean(options.get("follow")), Long.parseLong(options.getOrDefault("lateness", "0")),
                    Replay.of(options.get(Replay.OPTION)));
            if (!options.containsKey("state")) {
                return SourceProvider.of(source);
            }
            TypeInformation<RowData> type = context.createTypeInformation(row);
            String step = options.get("step");
            String state = options.get("state");
            return new DataStreamScanProvider() {
                /** The planner renames the last operator, so the one that names the vertex comes before it. */
                @Override
                public DataStream<RowData> produceDataStream(ProviderContext unused, StreamExecutionEnvironment environment) {
                    DataStream<RowData> rows = environment
                            .fromSource(source, WatermarkStrategy.noWatermarks(), step + " (read)", type)
                            .uid(state).forceNonParallel();
                    if (source.replay() != null && source.replay().loops()) {
                        rows = rows.transform("mark", type, new Marker(source.spelling(), source.replay())).forceNonParallel();
                    }
                    return rows.rebalance()
                            .map(record -> record, type).name(step + " (after read)").uid(state + "-after")
                            .map(record -> record, type);
                }

                @Override
                public boolean isBounded() {
                    return !source.follow();
                }
            };
        }

        @Override
        public void applySourceWatermark() {}

        @Override
        public ChangelogMode getChangelogMode() {
            return ChangelogMode.insertOnly();
        }

        @Override
        public DynamicTableSource copy() {
            return new Read(options, row);
        }

        @Override
        public String asSummaryString() {
            return NAME;
        }
    }

    private record Write(Map<String, String> options) implements DynamicTableSink {
        @Override
        public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
            Destination destination = new Destination(
                    new Encoder(spelling(options)), options.get("path"), options.get("earlier"),
                            options.getOrDefault("action", "keep"));
            if (!options.containsKey("state")) {
                return OutputFormatProvider.of(
                        new BatchOutput(destination, Integer.parseInt(options.getOrDefault("inserts", "1"))));
            }
            return (DataStreamSinkProvider) (unused, rows) -> stream(rows, destination, options.get("state"));
        }

        private DataStreamSink<byte[]> stream(DataStream<RowData> rows, Destination destination, String state) {
            DataStream<byte[]> texts = StreamOutput.spell(rows, destination, state);
            return destination.isTrial()
                    ? Probe.attach(texts, state, !destination.isRejects(), Long.parseLong(options.get("detection")))
                    : StreamOutput.publish(texts, destination, state);
        }

        @Override
        public ChangelogMode getChangelogMode(ChangelogMode requested) {
            return requested;
        }

        @Override
        public DynamicTableSink copy() {
            return new Write(options);
        }

        @Override
        public String asSummaryString() {
            return NAME;
        }
    }
}
