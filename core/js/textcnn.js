// @ts-check
// textcnn for Node and browsers. The work is done by textcnn.wasm; see ../include/textcnn.h.

/** @typedef {import("./textcnn.d.ts").Text} Text */
/** @typedef {Record<string, (...values: number[]) => number> & {memory: WebAssembly.Memory}} Core */

const SEPARATOR = "\x1f";
const TEXTS_AT_ONCE = 512;
const REMARK_KINDS = [null, "in_doubt", "closest", "own_threshold"];
const [LABELS, PARENTS, FIELDS, RULES, REASONS, ABOUT] = [0, 1, 2, 3, 4, 5];

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;

async function compileBundled() {
  const url = new URL("textcnn.wasm", import.meta.url);
  if (url.protocol !== "file:") {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`Cannot fetch ${url}: status ${response.status}.`);
    return WebAssembly.compile(await response.arrayBuffer());
  }
  const files = "node:fs/promises"; // In a variable, so that bundlers leave it alone.
  return WebAssembly.compile(await (await import(/* webpackIgnore: true */ files)).readFile(url));
}

function bundled() {
  compiled ??= compileBundled().catch((error) => {
    compiled = undefined; // The next load tries again.
    throw error;
  });
  return compiled;
}

// Each classifier has an instance of its own, so that its memory is collected with it.
export class Classifier {
  #core;
  #model;
  #parents;
  #rules;
  #reasons;

  /** @param {ArrayBufferView | ArrayBuffer} bytes @param {{wasm?: BufferSource}} [options] */
  static async load(bytes, options = {}) {
    const module = await (options.wasm ? WebAssembly.compile(options.wasm) : bundled());
    const { exports } = await WebAssembly.instantiate(module);
    return new Classifier(
      /** @type {Core} */ (exports),
      ArrayBuffer.isView(bytes)
        ? new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength)
        : new Uint8Array(bytes),
    );
  }

  /** @param {Core} core @param {Uint8Array} bytes */
  constructor(core, bytes) {
    this.#core = core;
    core._initialize();
    this.#model = this.#withMemory([bytes.length, 4], (file, error) => {
      new Uint8Array(core.memory.buffer).set(bytes, file);
      const model = core.textcnn_open(file, bytes.length, error);
      if (model) return model;
      const cause = new Uint8Array(core.memory.buffer, this.#ints(error, 1)[0]);
      throw new Error(
        `The model cannot be opened: ${String.fromCharCode(...cause.subarray(0, cause.indexOf(0)))}.`,
      );
    });
    this.labels = this.#names(LABELS);
    this.fields = this.#names(FIELDS);
    this.version = this.#names(ABOUT)[0];
    this.task = this.#names(ABOUT)[1];
    this.#parents = this.#names(PARENTS);
    this.#rules = this.#names(RULES);
    this.#reasons = this.#names(REASONS);
  }

  /** @param {Text[]} texts */
  predictProba(texts) {
    const classes = this.labels.length;
    return this.#inChunks(texts, [8 * classes], (units, lengths, count, out) => {
      this.#check(this.#core.textcnn_probabilities(this.#model, units, 2, lengths, count, out));
      const all = this.#doubles(out, count * classes).slice();
      return times(count, (at) => all.subarray(at * classes, (at + 1) * classes));
    });
  }

  /** @param {Text[]} texts */
  predict(texts) {
    const classes = this.labels.length,
      nodes = classes + this.#parents.length;
    return this.#inChunks(
      texts,
      [24, 4 * classes, 8 * nodes],
      (units, lengths, count, answers, labels, values) => {
        this.#check(
          this.#core.textcnn_predict(
            this.#model,
            units,
            2,
            lengths,
            count,
            answers,
            labels,
            values,
          ),
        );
        return times(count, (at) => {
          const [reason, rule, parent, chosen, tokens, unknown] = this.#ints(answers + 24 * at, 6);
          const names = Array.from(
            this.#ints(labels + 4 * classes * at, chosen),
            (number) => this.labels[number],
          );
          const row = this.#doubles(values + 8 * nodes * at, nodes);
          const answer = {
            label: names[0] ?? null,
            probabilities: byName(this.labels, row),
            decision: reason ? "review" : "accept",
            reason: this.#reasons[reason] || null,
            oov_rate: unknown / (tokens || 1),
            labels: names,
            rule: this.#rules[rule] ?? null,
          };
          if (nodes === classes) return answer;
          const parents = byName(this.#parents, row.subarray(classes));
          return { ...answer, parents, sure_parent: this.#parents[parent] ?? null };
        });
      },
    );
  }

  /** @param {Text} text @param {{label?: string, method?: string}} [options] */
  explain(text, { label, method = "exact" } = {}) {
    if (label != null && !this.labels.includes(label))
      throw new RangeError(`There is no class '${label}'.`);
    if (method !== "exact" && method !== "gradcam")
      throw new RangeError("method is 'exact' or 'gradcam'.");
    const [{ labels, rule }] = this.predict([text]);
    const names = label != null ? [label] : labels.length ? labels : [null];
    const [first, ...others] = names.map((name) => this.#explained(text, name, method));
    return others.length ? { ...first, rule, others } : { ...first, rule };
  }

  /** @param {Text} text */
  remark(text) {
    return this.#inChunks([text], [32], (units, lengths, _count, found) => {
      const length = this.#ints(lengths, 1)[0];
      this.#check(this.#core.textcnn_remark_on(this.#model, units, 2, length, found));
      const [probability, threshold] = this.#doubles(found, 2);
      const [number, label, other] = this.#ints(found + 16, 3);
      const kind = REMARK_KINDS[number];
      const remark = {
        kind,
        label: this.labels[label],
        probability,
        threshold: kind === "in_doubt" ? null : threshold,
        other: this.labels[other] ?? null,
      };
      return [kind ? remark : null];
    })[0];
  }

  /** @param {Text} text */
  tokenize(text) {
    return this.#inChunks([text], [], (units, lengths) => {
      const asked = [this.#model, units, 2, this.#ints(lengths, 1)[0]];
      const count = this.#check(this.#core.textcnn_tokenize(...asked, 0, 0));
      return this.#withMemory([12 * count], (tokens) => {
        this.#check(this.#core.textcnn_tokenize(...asked, tokens, count));
        return times(count, (at) => {
          const [start, end, key] = this.#ints(tokens + 12 * at, 3);
          return { start, end, key };
        });
      });
    });
  }

  /** @param {Text} text @param {string | null} label @param {string} method */
  #explained(text, label, method) {
    const plain = this.#plain(text, 0),
      parts = this.fields.length ? plain.split(SEPARATOR) : [plain];
    return this.#inChunks(
      [text],
      [24, 24 * plain.length],
      (units, _lengths, _count, figures, found) => {
        const asked = [
          units,
          2,
          plain.length,
          label === null ? -1 : this.labels.indexOf(label),
          Number(method === "gradcam"),
        ];
        const count = this.#check(
          this.#core.textcnn_explain(this.#model, ...asked, figures, found),
        );
        const spans = times(count, (at) => {
          const [field, start, end] = this.#ints(found + 24 * at + 8, 3);
          const span = {
            text: parts[field].slice(start, end),
            start,
            end,
            score: this.#doubles(found + 24 * at, 1)[0],
          };
          return this.fields.length ? { ...span, field: this.fields[field] } : span;
        });
        const [probability, logit, baseline] = this.#doubles(figures, 3);
        return [{ label, probability, logit, baseline, spans, method, rule: null }];
      },
    )[0];
  }

  /** @param {Text} text @param {number} position */
  #plain(text, position) {
    if (!this.fields.length) {
      if (typeof text === "string") return text;
      throw new TypeError(`Text ${position} is not a string.`);
    }
    const parts = this.fields.map((name) =>
      text && typeof text === "object" ? text[name] : undefined,
    );
    if (
      parts.some((part) => part !== null && typeof part !== "string") ||
      Object.keys(text).length !== parts.length
    )
      throw new TypeError(
        `Text ${position} must have a string for each of ${this.fields.join(", ")}, and no more.`,
      );
    return parts.map((part) => (part ?? "").replaceAll(SEPARATOR, " ")).join(SEPARATOR);
  }

  /**
   * Copies the texts into the core's memory, a chunk at a time, with room for the outputs.
   * @template T
   * @param {Text[]} texts
   * @param {number[]} sizes the bytes of each output for one text
   * @param {(units: number, lengths: number, count: number, ...outputs: number[]) => T[]} work
   */
  #inChunks(texts, sizes, work) {
    if (!Array.isArray(texts)) throw new TypeError("Expected an array of texts: write [text].");
    /** @type {T[]} */
    const results = [];
    for (let first = 0; first < texts.length; first += TEXTS_AT_ONCE) {
      const chunk = texts
        .slice(first, first + TEXTS_AT_ONCE)
        .map((text, at) => this.#plain(text, first + at));
      const joined = chunk.join(""),
        count = chunk.length;
      this.#withMemory(
        [2 * joined.length, 4 * count, ...sizes.map((size) => size * count)],
        (units, lengths, ...outputs) => {
          const view = new Uint16Array(this.#core.memory.buffer, units, joined.length);
          for (let at = 0; at < joined.length; at++) view[at] = joined.charCodeAt(at);
          this.#ints(lengths, count).set(chunk.map((text) => text.length));
          for (const result of work(units, lengths, count, ...outputs)) results.push(result);
        },
      );
    }
    return results;
  }

  /** @template T @param {number[]} sizes @param {(...addresses: number[]) => T} work */
  #withMemory(sizes, work) {
    const addresses = sizes.map((size) =>
      size < 2 ** 31 - 1 ? this.#core.malloc(size + 1) >>> 0 : 0,
    );
    try {
      this.#check(addresses.includes(0) ? -1 : 0);
      return work(...addresses);
    } finally {
      for (const address of addresses) this.#core.free(address);
    }
  }

  /** @param {number} list */
  #names(list) {
    return this.#withMemory([4], (length) =>
      Object.freeze(
        times(this.#core.textcnn_count(this.#model, list), (at) => {
          const codes = this.#core.textcnn_name(this.#model, list, at, length) >>> 0;
          return Array.from(this.#ints(codes, this.#ints(length, 1)[0]), (code) =>
            String.fromCodePoint(code),
          ).join("");
        }),
      ),
    );
  }

  /** @param {number} result */
  #check(result) {
    if (result < 0) throw new RangeError("There is not enough memory for an input this large.");
    return result;
  }

  // A view is made anew after each call, since growing the memory detaches the old ones.
  /** @param {number} address @param {number} count */
  #ints(address, count) {
    return new Int32Array(this.#core.memory.buffer, address, count);
  }

  /** @param {number} address @param {number} count */
  #doubles(address, count) {
    return new Float64Array(this.#core.memory.buffer, address, count);
  }
}

/** @template T @param {number} count @param {(at: number) => T} make */
function times(count, make) {
  const made = [];
  for (let at = 0; at < count; at++) made.push(make(at));
  return made;
}

/** @param {readonly string[]} names @param {Float64Array} values */
function byName(names, values) {
  return Object.fromEntries(names.map((name, at) => [name, values[at]]));
}
