/** A string or, for a model with `fields`, the text of each field by name. */
export type Text = string | Record<string, string | null>;

/** What `textcnn predict --json` prints. */
export interface Prediction {
  label: string | null;
  probabilities: Record<string, number>;
  decision: "accept" | "review";
  reason: string | null;
  oov_rate: number;
  labels: string[];
  rule: string | null;
  /** Only if the labels form a tree. */
  parents?: Record<string, number>;
  sure_parent?: string | null;
}

/** `text` is the original's `slice(start, end)`: offsets count UTF-16 units, within the field. */
export interface Span {
  text: string;
  start: number;
  end: number;
  score: number;
  field?: string;
}

/** With the exact method, `baseline` and the scores of `spans` add up to `logit`. */
export interface Explanation {
  label: string | null;
  probability: number;
  logit: number;
  baseline: number;
  spans: Span[];
  method: "exact" | "gradcam";
  rule: string | null;
  /** One for each further label of the text. */
  others?: Explanation[];
}

/** How the thresholds shaped an answer. docs/serving.md describes each kind. */
export interface Remark {
  kind: "in_doubt" | "closest" | "own_threshold";
  label: string;
  probability: number;
  threshold: number | null;
  other: string | null;
}

export class Classifier {
  private constructor();
  /** Opens a `.textcnn` file and replays its probes. `wasm` stands in for the bundled textcnn.wasm. */
  static load(
    bytes: ArrayBufferView | ArrayBuffer,
    options?: { wasm?: BufferSource },
  ): Promise<Classifier>;
  readonly labels: readonly string[];
  readonly fields: readonly string[];
  readonly version: string;
  readonly task: "single" | "multi";
  predict(texts: Text[]): Prediction[];
  /** The fastest call: for each text, a probability for each of `labels`. */
  predictProba(texts: Text[]): Float64Array[];
  explain(
    text: Text,
    options?: { label?: string | null; method?: "exact" | "gradcam" },
  ): Explanation;
  remark(text: Text): Remark | null;
  /** Tokens that the model cannot tell apart have the same `key`. */
  tokenize(text: Text): { start: number; end: number; key: number }[];
}
