// Node's side of promises.py. A request with a "promise" gets no answer. Its result is kept here,
// and takes the place of that name in later requests.
if (!require("node:worker_threads").isMainThread) return;
const fs = require("node:fs");

const CHANNEL = 3;
const NAME = /\$\{TfToken\[promised\.\d+\]\}/g;
const TOKEN = /^\$\{TfToken\[[\w:.-]+\]\}$/;
const results = new Map();
// Of the request that is being carried out. It is empty if nobody needs the result.
let promised;

const parse = JSON.parse;
JSON.parse = function (text, reviver) {
  if (typeof text !== "string") return parse(text, reviver);
  const parsed = parse(text.replace(NAME, (name) => results.get(name) ?? name), reviver);
  if (text.startsWith('{"promise":')) promised = parsed.promise;
  return parsed;
};

const write = fs.writeSync;
fs.writeSync = function (descriptor, line, ...rest) {
  if (descriptor !== CHANNEL || promised === undefined) return write(descriptor, line, ...rest);
  const answer = parse(line);
  if (!("ok" in answer)) fail(answer.error ?? `it needs an answer from Python: ${line}`);
  if (promised) {
    const object = answer.ok["$jsii.byref"];
    const token = answer.ok.value ?? answer.ok.result;
    if (!object && !TOKEN.test(token)) fail(`it gave neither an object nor a token: ${line}`);
    results.set(promised, object ?? token);
  }
  promised = undefined;
  return line.length;
};

// Python has gone on as if the call had worked, so the run cannot continue.
function fail(why) {
  write(2, `An earlier call to Node failed: ${why}\n`);
  process.reallyExit(1);
}
