package textcnn;

import java.util.List;

/** Which parts of a text gave its label. The baseline and the scores add up to the logit. */
public final class Explanation {
  private final String label;
  private final double probability;
  private final double logit;
  private final double baseline;
  private final List<Span> spans;

  Explanation(String label, double probability, double logit, double baseline, List<Span> spans) {
    this.label = label;
    this.probability = probability;
    this.logit = logit;
    this.baseline = baseline;
    this.spans = spans;
  }

  /** The class that is explained, or null if the text has none. */
  public String label() {
    return label;
  }

  /** The probability of that class. */
  public double probability() {
    return probability;
  }

  /** What the probability is computed from. */
  public double logit() {
    return logit;
  }

  /** The logit of a text with nothing in it. */
  public double baseline() {
    return baseline;
  }

  /** In reading order. They never overlap. */
  public List<Span> spans() {
    return spans;
  }
}
