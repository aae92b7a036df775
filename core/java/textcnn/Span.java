package textcnn;

/** A phrase of an explanation. Its offsets are those of String.substring, within its field. */
public final class Span {
  private final String text;
  private final int start;
  private final int end;
  private final double score;
  private final String field;

  Span(String text, int start, int end, double score, String field) {
    this.text = text;
    this.start = start;
    this.end = end;
    this.score = score;
    this.field = field;
  }

  /** The phrase as it stands in the text. */
  public String text() {
    return text;
  }

  /** Where it starts. */
  public int start() {
    return start;
  }

  /** Where it ends, exclusive. */
  public int end() {
    return end;
  }

  /** Positive if it speaks for the label. */
  public double score() {
    return score;
  }

  /** Null unless the model has fields. */
  public String field() {
    return field;
  }
}
