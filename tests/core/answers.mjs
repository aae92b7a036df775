// node answers.mjs MODEL TEXTS: the JavaScript package's answers, as JSON lines.
import { readFileSync } from "node:fs";
import { Classifier } from "../../core/js/textcnn.js";

// Any view will do, and this one is neither an array nor the whole of its buffer.
const padded = Uint8Array.from([0, ...readFileSync(process.argv[2]), 0]);
const model = await Classifier.load(new DataView(padded.buffer, 1, padded.length - 2));
const texts = JSON.parse(readFileSync(process.argv[3], "utf8"));
const [predictions, rows] = [model.predict(texts), model.predictProba(texts)];
for (const [at, text] of texts.entries()) {
  const tokens = model.tokenize(text).map(({ start, end, key }) => [start, end, key]);
  const answer = { tokens, row: [...rows[at]], prediction: predictions[at], why: model.explain(text) };
  console.log(JSON.stringify({ ...answer, remark: model.remark(text) }));
}
