import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.stream.*;
import textcnn.*;

/** Answers MODEL TEXTS: the jar's answers as JSON lines, from several threads. Texts are in hex. */
public class Answers {
  public static void main(String[] arguments) throws Exception {
    Classifier model = Classifier.load(Path.of(arguments[0]));
    List<Object> texts = new ArrayList<>();
    for (String line : Files.readAllLines(Path.of(arguments[1]))) {
      String[] parts = line.split(",", -1);
      Map<String, String> fields = new HashMap<>();
      for (int at = 0; at < model.fields().size(); at++) {
        fields.put(model.fields().get(at), decoded(parts[at]));
      }
      texts.add(fields.isEmpty() ? decoded(line) : fields);
    }
    List<Prediction> predictions = model.predict(texts);
    double[][] rows = model.predictProba(texts);
    IntStream.range(0, texts.size())
        .parallel()
        .mapToObj(at -> json(answer(model, texts.get(at), predictions.get(at), rows[at])))
        .forEachOrdered(System.out::println);
    model.close();
    try {
      model.predict(texts);
      System.exit(1);
    } catch (IllegalStateException closed) {
      model.close();
    }
  }

  static Object answer(Classifier model, Object text, Prediction p, double[] row) {
    Map<String, Object> prediction =
        object("label", p.label(), "probabilities", p.probabilities(), "decision", p.decision(),
            "reason", p.reason(), "oov_rate", p.oovRate(), "labels", p.labels(), "rule", p.rule());
    if (!p.parents().isEmpty()) {
      prediction.putAll(object("parents", p.parents(), "sure_parent", p.sureParent()));
    }
    Map<String, Object> why = explained(model.explain(text), p.rule());
    if (p.labels().size() > 1) {
      why.put(
          "others", p.labels().stream().skip(1).map(x -> explained(model.explain(text, x), null)));
    }
    Object tokens = model.tokenize(text).stream().map(x -> List.of(x.start(), x.end(), x.key()));
    return object(
        "tokens", tokens, "row", Arrays.stream(row).boxed(), "prediction", prediction, "why", why);
  }

  static Map<String, Object> explained(Explanation why, String rule) {
    Object spans = why.spans().stream().map(x -> {
      Map<String, Object> span =
          object("text", x.text(), "start", x.start(), "end", x.end(), "score", x.score());
      span.compute("field", (name, absent) -> x.field());
      return span;
    });
    return object("label", why.label(), "probability", why.probability(), "logit", why.logit(),
        "baseline", why.baseline(), "spans", spans, "method", "exact", "rule", rule);
  }

  static String decoded(String hex) {
    char[] units = new char[hex.length() / 4];
    for (int at = 0; at < units.length; at++) {
      units[at] = (char) Integer.parseInt(hex, 4 * at, 4 * at + 4, 16);
    }
    return new String(units);
  }

  static Map<String, Object> object(Object... pairs) {
    Map<String, Object> object = new LinkedHashMap<>();
    for (int at = 0; at < pairs.length; at += 2) {
      object.put((String) pairs[at], pairs[at + 1]);
    }
    return object;
  }

  static String json(Object value) {
    if (value instanceof String) {
      return ((String) value)
          .chars()
          .mapToObj(x -> "\\u" + Integer.toHexString(0x10000 + x).substring(1))
          .collect(Collectors.joining("", "\"", "\""));
    }
    if (value instanceof Map) {
      return ((Map<?, ?>) value).entrySet().stream().map(x -> json(x.getKey()) + ":" + json(x.getValue()))
          .collect(Collectors.joining(",", "{", "}"));
    }
    Object items = value instanceof List ? ((List<?>) value).stream() : value;
    return items instanceof Stream
        ? ((Stream<?>) items).map(Answers::json).collect(Collectors.joining(",", "[", "]"))
        : String.valueOf(value);
  }
}
