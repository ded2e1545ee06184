// Bundles each folder of src/ that has a main.ts or main.tsx into dist/, where router/pages.py finds it.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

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
    splitting: isModule,
    target: ["chrome123", "firefox120", "safari17.5"],
    loader: { ".svg": "file", ".png": "file", ".css": isModule ? "css" : "text" },
    legalComments: "none",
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
