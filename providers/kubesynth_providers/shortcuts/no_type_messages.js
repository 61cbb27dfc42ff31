// For each value that it takes, the kernel prints that value's type into the message of an
// assertion that holds.
const util = require("node:util");

const inspect = util.inspect;
const isType = (value) => value?.type?.primitive || value?.type?.collection || value?.type?.fqn;
util.inspect = Object.assign((value, ...rest) => (isType(value) ? "" : inspect(value, ...rest)), inspect);
