#!/usr/bin/env node
import { version } from "../package.json";

const argv = process.argv.slice(2);
// Scripts ask for this alone, and it needs no parser.
if (argv.length === 1 && argv[0] === "--version") process.stdout.write(`${version}\n`);
else void import("./cli/main.ts").then(({ main }) => main(argv));
