import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import textcnn.Classifier;

/** Batch MODEL TEXTS: the fewest seconds that the texts take, one on each line. */
public class Batch {
  public static void main(String[] arguments) throws Exception {
    List<String> texts = Files.readAllLines(Path.of(arguments[1]));
    long best = Long.MAX_VALUE;
    try (Classifier model = Classifier.load(Path.of(arguments[0]))) {
      for (int round = 0; round < 100; round++) {
        long start = System.nanoTime();
        model.predictProba(texts);
        best = Math.min(best, System.nanoTime() - start);
      }
    }
    System.out.println(best / 1e9);
  }
}
