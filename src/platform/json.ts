const WIDTH = 80;
const PLAIN_LIST = /^(.*\[)\n((?:[ \t]*[^\s{}[\]].*(?<![{[])\n)+)[ \t]*(\],?)$/gm;

/** JSON as Prettier lays it out, so that a repo's format check passes. `margin` is what will precede each line. */
export function formatJson(value: unknown, indent = "  ", margin = 0): string {
  return JSON.stringify(value, null, indent).replace(PLAIN_LIST, (list, open, items: string, close) => {
    const line = `${open}${items.trim().replace(/\n\s*/g, " ")}${close}`;
    return margin + line.length <= WIDTH ? line : list;
  });
}
