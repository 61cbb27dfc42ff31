// cdktf puts each key and value of a stack through its resolver twice, and few hold a token.
// This hands it only those that might.
const Module = require("node:module");

// A number token is a float with an exponent of 289 or 298.
const SIGN_OF_A_TOKEN = /TfToken|e\+2/;
const hasSign = (value) => typeof value !== "object" && SIGN_OF_A_TOKEN.test(value);
const isPlainObject = (value) => value.constructor === Object && typeof value.resolve !== "function";

function walk(value, resolve) {
  if (value == null) return value;
  if (typeof value !== "object") return hasSign(value) ? resolve(value) : value;
  // A list or map token shows in an item or a key, and stands for the whole.
  if (Array.isArray(value) && !value.some(hasSign)) {
    return value.map((item) => walk(item, resolve)).filter((item) => item !== undefined);
  }
  if (!isPlainObject(value) || Object.keys(value).some(hasSign)) return resolve(value);
  const walked = {};
  for (const key in value) {
    const item = walk(value[key], resolve);
    if (item !== undefined) walked[key] = item;
  }
  return walked;
}

const loadScript = Module._extensions[".js"];
Module._extensions[".js"] = function (script, file) {
  loadScript(script, file);
  if (file.endsWith("/cdktf/lib/_tokens.js")) {
    const resolve = script.exports.resolve;
    script.exports.resolve = (stack, value, preparing) =>
      walk(value, (part) => resolve(stack, part, preparing));
  }
};
