import * as fs from "node:fs";
import { dirname } from "node:path";
import { crc32 } from "node:zlib";
import * as z from "zod";
import { systemCode, UserError } from "./errors.ts";
import { makePrivateFolder } from "./files.ts";
import { withLock } from "./lock.ts";
import { isWindows } from "./system.ts";
import { parseJson } from "./text.ts";

export interface LogFormat<Entry> {
  /** `journal`, say. It stands in the first line and in messages. */
  name: string;
  version: number;
  /** It must drop unknown keys, as `z.object` does: a line also holds its checksum. */
  entry: z.ZodType<Entry>;
  /** Makes the function that turns each stored line of one log into today's entries. */
  migration?(): (stored: unknown) => unknown[];
}

const header = z.object({ format: z.string(), version: z.number() });
const CHECKSUM = /,"crc":(\d+)\}$/;
const NEWLINE = 0x0a;

/**
 * JSON Lines that several processes append to, and that a kill at any moment leaves readable. Each line
 * ends in a CRC of all lines so far, so a changed or a missing line is noticed.
 */
export class AppendLog<Entry extends object> {
  readonly #migrate: (stored: unknown) => unknown[];
  #offset = 0;
  #lines = 0;
  #crc = 0;

  /** `apply` is given every entry once, in order: those on disk now, and later ones from any process. */
  constructor(
    readonly path: string,
    private format: LogFormat<Entry>,
    private apply: (entry: Entry) => void,
  ) {
    this.#migrate = format.migration?.() ?? ((stored) => [stored]);
    this.refresh();
  }

  /** Takes in what has been appended since the last look. Changes nothing on disk. */
  refresh(): void {
    const bytes = this.#unread();
    for (let start = 0, end = bytes.indexOf(NEWLINE); end >= 0; end = bytes.indexOf(NEWLINE, start)) {
      const line = bytes.toString("utf8", start, end);
      const value = parseJson(line);
      // A power cut can tear the last line and still leave its line end.
      if (value === undefined && end === bytes.length - 1) return;
      this.#accept(line, value);
      this.#offset += end + 1 - start;
      start = end + 1;
    }
  }

  /** On disk when this returns. */
  append(...entries: Entry[]): void {
    this.transact(() => entries);
  }

  /** Appends what `decide` returns. It sees every earlier entry, and no other process writes meanwhile. */
  transact(decide: () => Entry[]): void {
    try {
      makePrivateFolder(dirname(this.path));
      withLock(`${this.path}.lock`, 30_000, () => {
        this.refresh();
        this.#write(decide());
        this.refresh();
      });
    } catch (error) {
      if (!["ENOSPC", "EDQUOT", "EFBIG"].includes(systemCode(error) ?? "")) throw error;
      throw this.#refusal("disk-full", "cannot grow: the disk is full", "Free some space. Nothing is lost.");
    }
  }

  #write(entries: Entry[]): void {
    if (entries.length === 0) return;
    const { name, version, entry } = this.format;
    const isNew = this.#lines === 0;
    // An entry that could not be read back would make the whole log unreadable.
    const checked = entries.map((value) => entry.parse(value));
    let crc = this.#crc;
    const lines = [...(isNew ? [{ format: name, version }] : []), ...checked].map((value) => {
      const open = JSON.stringify(value).slice(0, -1);
      crc = crc32(open, crc);
      return `${open},"crc":${crc}}\n`;
    });

    // Drops a torn last line. Windows cannot truncate through a descriptor that appends.
    if (this.#size() > this.#offset) fs.truncateSync(this.path, this.#offset);
    fs.appendFileSync(this.path, lines.join(""), { mode: 0o600, flush: true });
    if (isNew) syncFolder(dirname(this.path));
  }

  #accept(line: string, value: unknown): void {
    if (this.#lines === 0) this.#checkHeader(value);
    const checksum = CHECKSUM.exec(line);
    const crc = crc32(line.slice(0, checksum?.index), this.#crc);
    if (Number(checksum?.[1]) !== crc) throw this.#damaged();
    for (const migrated of this.#lines > 0 ? this.#migrate(value) : []) {
      const entry = this.format.entry.safeParse(migrated);
      // The checksum holds, so the line is as it was written.
      if (!entry.success)
        throw this.#newer(`has an entry that this version does not know, at line ${this.#lines + 1}`);
      this.apply(entry.data);
    }
    this.#crc = crc;
    this.#lines += 1;
  }

  #checkHeader(value: unknown): void {
    const found = header.safeParse(value).data;
    if (found?.format !== this.format.name) throw this.#damaged();
    if (found.version > this.format.version) throw this.#newer(`has format version ${found.version}`);
  }

  #newer(fault: string): UserError {
    const hint = "Upgrade agent-patterns. Nothing was changed.";
    return this.#refusal("newer-version", `${fault}, from a newer agent-patterns`, hint);
  }

  #size(): number {
    return fs.statSync(this.path, { throwIfNoEntry: false })?.size ?? 0;
  }

  #unread(): Buffer {
    const bytes = Buffer.alloc(Math.max(0, this.#size() - this.#offset));
    if (bytes.length === 0) return bytes;
    const descriptor = fs.openSync(this.path, "r");
    try {
      return bytes.subarray(0, fs.readSync(descriptor, bytes, 0, bytes.length, this.#offset));
    } finally {
      fs.closeSync(descriptor);
    }
  }

  #damaged(): UserError {
    const hint = "Restore it from a backup, or move it away to continue without it. Nothing was changed.";
    return this.#refusal("damaged", `is damaged at line ${this.#lines + 1}`, hint);
  }

  #refusal(code: string, fault: string, hint: string): UserError {
    return new UserError(code, `The ${this.format.name} ${this.path} ${fault}.`, hint);
  }
}

/** A new file's name is durable only once its folder is. Windows cannot open a folder to sync it. */
function syncFolder(folder: string): void {
  if (isWindows()) return;
  const descriptor = fs.openSync(folder, "r");
  fs.fsyncSync(descriptor);
  fs.closeSync(descriptor);
}
