// The part of the build that runs our own source.
import { jsonSchemas } from "../src/config/json-schemas.ts";
import { packagePath } from "../src/package.ts";
import { writeText } from "../src/platform/files.ts";

for (const [file, text] of jsonSchemas()) writeText(packagePath("schemas", file), text);
