/** The default export of each .tsx file in a folder. `build.js` resolves it. */
declare module "all:*" {
  const all: unknown[];
  export default all;
}

declare module "*.yaml" {
  const text: string;
  export default text;
}
