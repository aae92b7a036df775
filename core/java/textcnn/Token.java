package textcnn;

/** A token of a text. Its offsets are those of String.substring. */
public final class Token {
  private final int start;
  private final int end;
  private final int key;

  Token(int start, int end, int key) {
    this.start = start;
    this.end = end;
    this.key = key;
  }

  /** Where it starts. */
  public int start() {
    return start;
  }

  /** Where it ends, exclusive. */
  public int end() {
    return end;
  }

  /** The same for tokens that the model cannot tell apart. */
  public int key() {
    return key;
  }
}
