// What the bundler makes of files that are not code: a picture's URL, and in the loader a style sheet's text.

declare module "*.css" {
  const text: string;
  export default text;
}

declare module "*.svg" {
  const url: string;
  export default url;
}

declare module "*.png" {
  const url: string;
  export default url;
}
