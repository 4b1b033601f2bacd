// Prints the tables of one unpacked @unicode/unicode-N package as JSON, for unicode_tables.py.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const root = process.argv[2];
const load = async (...parts) => (await import(pathToFileURL(join(root, ...parts)))).default;

const sets = {};
for (const property of process.argv.slice(3)) {
  sets[property] = {};
  if (!existsSync(join(root, property))) continue;
  for (const value of readdirSync(join(root, property))) {
    if (!existsSync(join(root, property, value, "ranges.mjs"))) continue;
    const ranges = await load(property, value, "ranges.mjs");
    sets[property][value] = ranges.flatMap((range) => [range.begin, range.end]);
  }
}

const maps = {};
for (const name of [
  "Simple_Case_Mapping/Lowercase",
  "Special_Casing/Lowercase",
  "Case_Folding/C",
  "Case_Folding/S",
  "Case_Folding/F",
]) {
  maps[name] = [...(await load(name, "code-points.mjs"))].map(([from, to]) => [from, [to].flat()]);
}
console.log(JSON.stringify({ sets, maps }));
