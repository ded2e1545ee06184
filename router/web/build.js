// Bundles each folder of src/ that has a main.ts or main.tsx into dist/, where router/http/pages.py finds it.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

/** `import pages from "all:./pages"` gives the default export of each .tsx file in that folder. */
const everyFile = {
  name: "all",
  setup(bundler) {
    bundler.onResolve({ filter: /^all:/ }, ({ path, resolveDir }) => ({
      path: relative(".", join(resolveDir, path.slice(4))),
      namespace: "all",
    }));
    bundler.onLoad({ filter: /./, namespace: "all" }, ({ path }) => {
      const names = readdirSync(path).filter((name) => name.endsWith(".tsx"));
      const imports = names.map((name, n) => `import m${n} from "./${name}";`).join("");
      return { contents: `${imports} export default [${names.map((_, n) => `m${n}`)}];`, resolveDir: path };
    });
  },
};

/** These run in a sandbox that can load nothing from us. */
const SELF_CONTAINED = ["sandbox", "workspace"];

const manifest = {};
const files = new Map();
const packages = new Set();

for (const name of readdirSync("src")) {
  const main = [`src/${name}/main.ts`, `src/${name}/main.tsx`].find(existsSync);
  if (!main) continue;
  const isModule = name !== "loader"; // Sites include the loader with a plain script tag.
  const { metafile, outputFiles } = await build({
    entryPoints: { [name]: main },
    outdir: "dist",
    entryNames: "[name]-[hash]",
    chunkNames: `${name}-[name]-[hash]`,
    publicPath: "/assets",
    format: isModule ? "esm" : "iife",
    splitting: isModule && !SELF_CONTAINED.includes(name),
    target: ["chrome123", "firefox124", "safari17.5"],
    loader: { ".yaml": "text", ".css": isModule ? "css" : "text" },
    legalComments: "none",
    plugins: [everyFile],
    bundle: true,
    minify: true,
    metafile: true,
    write: false,
  });
  const [script, { cssBundle }] = Object.entries(metafile.outputs).find(([, output]) => output.entryPoint === main);
  manifest[name] = { script: basename(script), style: cssBundle && basename(cssBundle) };
  for (const file of outputFiles) files.set(basename(file.path), file.contents);
  for (const input of Object.keys(metafile.inputs)) packages.add(input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0]);
}
packages.delete(undefined);

function licence(folder) {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `# ${folder.split("node_modules/").pop()}\n\n${readFileSync(`${folder}/${file}`, "utf8")}`;
}

files.set("licences.txt", [...packages].sort().map(licence).join("\n\n"));
rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
for (const [name, contents] of files) writeFileSync(`dist/${name}.gz`, gzipSync(contents, { level: 9 }));
writeFileSync("dist/manifest.json", JSON.stringify(manifest));
