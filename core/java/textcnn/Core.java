package textcnn;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** The functions of textcnn.h, from the library that is inside the jar. */
final class Core {
  static {
    String system = System.getProperty("os.name");
    String suffix = system.startsWith("Windows") ? ".dll"
        : system.startsWith("Mac")               ? ".dylib"
                                                 : ".so";
    String name = (System.getProperty("os.arch").equals("aarch64") ? "arm" : "x86") + suffix;
    try (InputStream library = Core.class.getResourceAsStream(name)) {
      if (library == null) {
        throw new UnsatisfiedLinkError(
            "This jar has no " + name + ". Run `make java` on this system.");
      }
      Path folder = Files.createTempDirectory("textcnn"); // Only its owner can write to it.
      Path copy = folder.resolve(name);
      Files.copy(library, copy);
      System.load(copy.toString());
      folder.toFile().deleteOnExit();
      copy.toFile().deleteOnExit();
    } catch (IOException error) {
      throw new UnsatisfiedLinkError("textcnn needs to write to java.io.tmpdir: " + error);
    }
  }

  private Core() {}

  static native long open(byte[] file) throws IOException;

  static native void close(long model);

  static native int count(long model, int list);

  static native int[] name(long model, int list, int index);

  static native int probabilities(long model, char[] units, int[] lengths, int count, double[] out);

  static native int predict(long model, char[] units, int[] lengths, int count, int[] answers,
      int[] labels, double[] out);

  /** A span is three longs: its score's bits, its field below its start, and its end. */
  static native int explain(
      long model, char[] units, int length, int label, double[] figures, long[] spans);

  static native int tokenize(long model, char[] units, int length, int[] tokens, int room);
}
