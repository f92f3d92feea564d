const WIDTH = 80;
const PLAIN_LIST = /^(.*\[)\n((?:[ \t]*[^\s{}[\]].*(?<![{[])\n)+)[ \t]*(\],?)$/gm;
const PLAIN_OBJECT = /^( *".*": \{)\n((?: *".*(?<![{[])\n)+) *(\},?)$/gm;

/** JSON as Prettier lays it out, so that a repo's format check passes. `margin` is what will precede each line. */
export function formatJson(value: unknown, indent = "  ", margin = 0): string {
  return JSON.stringify(value, null, indent).replace(PLAIN_LIST, (list, open, items: string, close) => {
    const line = `${open}${items.trim().replace(/\n\s*/g, " ")}${close}`;
    return margin + line.length <= WIDTH ? line : list;
  });
}

/** Shorter, with each small object on one line. Prettier leaves those as they are. */
export function formatCompactJson(value: unknown): string {
  return formatJson(value).replace(PLAIN_OBJECT, (object, open, entries: string, close) => {
    const line = `${open} ${entries.trim().replace(/\n */g, " ")} ${close}`;
    return line.length <= WIDTH ? line : object;
  });
}
