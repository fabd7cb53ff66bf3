// A JUnit reporter for `node --test`. Node 20's own leaves out each test's file.
import { relative } from "node:path";
import { fileURLToPath } from "node:url";

const quoted = (text) => `"${String(text).replace(/[<>&"\n]/g, (character) => `&#${character.codePointAt(0)};`)}"`;

export default async function* report(events) {
  const parents = [];
  yield "<testsuites>\n";
  for await (const { type, data } of events) {
    if (type === "test:start") parents.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const error = data.details?.error;
    if (data.details?.type === "suite") continue;
    const path = data.file?.startsWith("file:") ? fileURLToPath(data.file) : data.file;
    const file = path ? relative(process.env.JURYBOX_WORKSPACE, path) : "";
    const name = [...parents.slice(0, data.nesting), data.name === path ? file : data.name].join(" > ");
    let outcome = "";
    if (data.skip || data.todo) outcome = "<skipped/>";
    else if (type === "test:fail") outcome = `<failure message=${quoted(error?.cause?.message ?? error?.message)}/>`;
    yield `<testcase file=${quoted(file)} name=${quoted(name)}>${outcome}</testcase>\n`;
  }
  yield "</testsuites>\n";
}
