// node batch.mjs MODEL TEXTS: the fewest seconds that the texts take, one on each line.
import { readFileSync } from "node:fs";
import { Classifier } from "../../core/js/textcnn.js";

const model = await Classifier.load(readFileSync(process.argv[2]));
const texts = readFileSync(process.argv[3], "utf8").split("\n");
let best = Infinity;
for (let round = 0; round < 60; round++) {
  const start = performance.now();
  model.predictProba(texts);
  best = Math.min(best, performance.now() - start);
}
console.log(best / 1e3);
