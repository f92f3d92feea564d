import { isUtf8 } from "node:buffer";

// A file's name is bytes, and need not be UTF-8. As in Python, a stray byte becomes a lone surrogate, so that
// the name survives being a string.

const ESCAPE = 0xdc00;

/** `raw` holds one byte in each character, as `latin1` reads them. */
export function decodeName(raw: string): string {
  const bytes = Buffer.from(raw, "latin1");
  if (isUtf8(bytes)) return bytes.toString();
  return String.fromCharCode(...[...bytes].map((byte) => (byte < 0x80 ? byte : ESCAPE + byte)));
}

export function encodeName(name: string): Buffer {
  const parts = name.split(/([\uDC80-\uDCFF])/u);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE) : Buffer.from(part))),
  );
}
