// The part of the build that runs our own source.

import { packagePath } from "../src/package.ts";
import { writeText } from "../src/platform/files.ts";
import { jsonSchemas } from "../src/setup/scaffold/pack.ts";

for (const [file, text] of jsonSchemas()) writeText(packagePath("schemas", file), text);
