import java.io.File;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Answers each line of the first file, an Avro file's name or Spark SQL, with a JSON array in the second. */
public class JvmReaders {
  public static void main(String[] args) throws Exception {
    SparkSession spark = SparkSession.builder()
        .master("local[1]")
        .config("spark.ui.enabled", "false")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.sql.codegen.wholeStage", "false")
        .getOrCreate();
    spark.sparkContext().setLogLevel("OFF");
    try (PrintWriter out = new PrintWriter(args[1], StandardCharsets.UTF_8)) {
      for (String line : Files.readAllLines(Path.of(args[0]))) {
        java.util.List<Object> rows = new java.util.ArrayList<>();
        try {
          if (line.endsWith(".avro")) {
            try (var file = new DataFileReader<Object>(new File(line), new GenericDatumReader<>())) {
              for (Object record : file) rows.add(record.toString());
            }
          } else for (Row row : spark.sql(line).collectAsList()) rows.add(row.json());
        } catch (Exception error) {
          rows.add(GenericData.get().toString(error + " / " + error.getCause()));
        }
        out.println(rows);
      }
    }
    spark.stop();
  }
}
