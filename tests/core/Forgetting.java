import java.nio.file.Files;
import java.nio.file.Path;
import textcnn.Classifier;

/** Opens a model many times without closing it, and prints by how many kB the process grew. */
public class Forgetting {
  static long resident() throws Exception {
    return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) * 4;
  }

  public static void main(String[] arguments) throws Exception {
    byte[] file = Files.readAllBytes(Path.of(arguments[0]));
    long before = 0;
    for (int round = 0; round < 22; round++) {
      for (int at = 0; at < 20; at++) {
        Classifier.load(file);
      }
      System.gc();
      Thread.sleep(20);
      before = round == 1 ? resident() : before;
    }
    System.out.println(resident() - before);
  }
}
