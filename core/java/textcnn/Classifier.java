package textcnn;

import java.io.IOException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.StampedLock;
import java.util.function.IntSupplier;

/**
 * A trained model, which predicts and explains. Any number of threads may share one.
 *
 * <p>A text is a String. For a model with {@link #fields()}, it is a Map from each field's name to
 * its String.
 */
public final class Classifier implements AutoCloseable {
  private static final String SEPARATOR = "\u001f";
  private static final int TEXTS_AT_ONCE = 256;
  private static final Cleaner CLEANER = Cleaner.create();

  private final StampedLock closing = new StampedLock();
  private final List<String> labels, parents, fields, rules, reasons, about;
  private final Cleaner.Cleanable freeing;
  private long model;

  private Classifier(long model) {
    this.model = model;
    freeing = CLEANER.register(this, () -> Core.close(model));
    labels = names(0);
    parents = names(1);
    fields = names(2);
    rules = names(3);
    reasons = names(4);
    about = names(5);
    Reference.reachabilityFence(this);
  }

  /** Opens a model file of any format, and checks that it gives the answers that it recorded. */
  public static Classifier load(Path file) throws IOException {
    return load(Files.readAllBytes(file));
  }

  /** The same, for a file that is in memory. */
  public static Classifier load(byte[] file) throws IOException {
    try {
      return new Classifier(Core.open(Objects.requireNonNull(file)));
    } catch (IOException error) {
      throw new IOException("The model cannot be opened: " + error.getMessage() + ".");
    }
  }

  /** The class names, in the order of {@link #predictProba}. */
  public List<String> labels() {
    return labels;
  }

  /** The names of the model's text columns, if it has several. */
  public List<String> fields() {
    return fields;
  }

  /** Sixteen characters that identify the model's content. */
  public String version() {
    return about.get(0);
  }

  /** Either single or multi. */
  public String task() {
    return about.get(1);
  }

  /** The fastest call: for each text, a probability for each class. */
  public double[][] predictProba(List<?> texts) {
    int classes = labels.size();
    double[][] rows = new double[texts.size()][];
    for (int first = 0; first < rows.length; first += TEXTS_AT_ONCE) {
      Chunk chunk = new Chunk(texts, first);
      double[] out = new double[chunk.count * classes];
      call(() -> Core.probabilities(model, chunk.units, chunk.lengths, chunk.count, out));
      for (int at = 0; at < chunk.count; at++) {
        rows[first + at] = Arrays.copyOfRange(out, at * classes, (at + 1) * classes);
      }
    }
    return rows;
  }

  /** Labels each text, and decides whether a person should look at it. */
  public List<Prediction> predict(List<?> texts) {
    int classes = labels.size(), nodes = classes + parents.size();
    List<Prediction> predictions = new ArrayList<>(texts.size());
    for (int first = 0; first < texts.size(); first += TEXTS_AT_ONCE) {
      Chunk chunk = new Chunk(texts, first);
      int[] answers = new int[6 * chunk.count], chosen = new int[chunk.count * classes];
      double[] out = new double[chunk.count * nodes];
      call(
          () -> Core.predict(model, chunk.units, chunk.lengths, chunk.count, answers, chosen, out));
      for (int at = 0; at < chunk.count; at++) {
        int reason = answers[6 * at], rule = answers[6 * at + 1], parent = answers[6 * at + 2];
        int count = answers[6 * at + 3], tokens = answers[6 * at + 4],
            unknown = answers[6 * at + 5];
        String[] names = new String[count];
        for (int rank = 0; rank < count; rank++) {
          names[rank] = labels.get(chosen[at * classes + rank]);
        }
        predictions.add(new Prediction(List.of(names), byName(labels, out, at * nodes),
            reason == 0 ? null : reasons.get(reason), (double) unknown / Math.max(tokens, 1),
            rule < 0 ? null : rules.get(rule), byName(parents, out, at * nodes + classes),
            parent < 0 ? null : parents.get(parent)));
      }
    }
    return predictions;
  }

  /** Scores each phrase of a text by how much it speaks for the predicted label. */
  public Explanation explain(Object text) {
    return explain(text, predict(List.of(text)).get(0).label());
  }

  /** The same for any class. With null, the scores are for the most probable one. */
  public Explanation explain(Object text, String label) {
    int number = label == null ? -1 : labels.indexOf(label);
    if (label != null && number < 0) {
      throw new IllegalArgumentException("There is no class '" + label + "'.");
    }
    String plain = plain(text, 0);
    String[] parts = plain.split(SEPARATOR, Math.max(fields.size(), 1));
    double[] figures = new double[3];
    long[] found = new long[Math.multiplyExact(3, plain.length())];
    int count = call(
        () -> Core.explain(model, plain.toCharArray(), plain.length(), number, figures, found));
    Span[] spans = new Span[count];
    for (int at = 0; at < count; at++) {
      double score = Double.longBitsToDouble(found[3 * at]);
      int field = (int) found[3 * at + 1], start = (int) (found[3 * at + 1] >> 32);
      int end = (int) found[3 * at + 2];
      String name = fields.isEmpty() ? null : fields.get(field);
      spans[at] = new Span(parts[field].substring(start, end), start, end, score, name);
    }
    return new Explanation(label, figures[0], figures[1], figures[2], List.of(spans));
  }

  /** The tokens of a text, as the model splits it. */
  public List<Token> tokenize(Object text) {
    char[] units = plain(text, 0).toCharArray();
    int count = call(() -> Core.tokenize(model, units, units.length, new int[0], 0));
    int[] found = new int[3 * count];
    call(() -> Core.tokenize(model, units, units.length, found, count));
    Token[] tokens = new Token[count];
    Arrays.setAll(tokens, at -> new Token(found[3 * at], found[3 * at + 1], found[3 * at + 2]));
    return List.of(tokens);
  }

  /**
   * Frees the model once the calls that are running have ended. Later calls throw. Without this,
   * it is freed when the garbage collector finds it.
   */
  @Override
  public void close() {
    long stamp = closing.writeLock();
    freeing.clean();
    model = 0;
    closing.unlockWrite(stamp);
  }

  private int call(IntSupplier function) {
    long stamp = closing.readLock();
    try {
      if (model == 0) {
        throw new IllegalStateException("The classifier is closed.");
      }
      int result = function.getAsInt();
      if (result < 0) {
        throw new OutOfMemoryError("There is not enough memory for a text this long.");
      }
      return result;
    } finally {
      closing.unlockRead(stamp);
      Reference.reachabilityFence(this);
    }
  }

  private List<String> names(int list) {
    String[] names = new String[Core.count(model, list)];
    for (int at = 0; at < names.length; at++) {
      int[] codes = Core.name(model, list, at);
      names[at] = new String(codes, 0, codes.length);
    }
    return List.of(names);
  }

  private static Map<String, Double> byName(List<String> names, double[] values, int first) {
    Map<String, Double> named = new LinkedHashMap<>();
    for (int at = 0; at < names.size(); at++) {
      named.put(names.get(at), values[first + at]);
    }
    return Collections.unmodifiableMap(named);
  }

  private String plain(Object text, int position) {
    if (fields.isEmpty()) {
      if (text instanceof String) {
        return (String) text;
      }
      throw new IllegalArgumentException("Text " + position + " is not a String.");
    }
    if (!(text instanceof Map) || !((Map<?, ?>) text).keySet().equals(Set.copyOf(fields))) {
      throw new IllegalArgumentException("Text " + position + " must be a Map of " + fields + ".");
    }
    List<String> parts = new ArrayList<>();
    for (String name : fields) {
      String part = (String) ((Map<?, ?>) text).get(name);
      parts.add(part == null ? "" : part.replace(SEPARATOR, " "));
    }
    return String.join(SEPARATOR, parts);
  }

  /** The next texts, end to end. */
  private final class Chunk {
    final int count;
    final int[] lengths;
    final char[] units;

    Chunk(List<?> texts, int first) {
      Object[] given =
          texts.subList(first, Math.min(first + TEXTS_AT_ONCE, texts.size())).toArray();
      count = given.length;
      lengths = new int[count];
      String[] plain = new String[count];
      int size = 0;
      for (int at = 0; at < count; at++) {
        plain[at] = plain(given[at], first + at);
        lengths[at] = plain[at].length();
        size = Math.addExact(size, lengths[at]);
      }
      units = new char[size];
      for (int at = 0, used = 0; at < count; used += lengths[at++]) {
        plain[at].getChars(0, lengths[at], units, used);
      }
    }
  }
}
