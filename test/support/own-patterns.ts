import { OWN_PATTERNS } from "../../src/platform/paths.ts";
import { sandbox } from "./sandbox.ts";

/** A box with the pattern installed: a built-in one, or this YAML as the user's own. */
export async function installing(name, yaml) {
  const box = sandbox();
  if (yaml) addOwn(box, name, yaml);
  await box.init("--patterns", name);
  return box;
}

export function addOwn(box, name, yaml) {
  box.write(`${OWN_PATTERNS}/${name}/pattern.yaml`, yaml);
  for (const [, role] of yaml.matchAll(/^ {2}(\S+): \{ tools/gm))
    box.write(`${OWN_PATTERNS}/${name}/${role}.md`, `You are the ${role}.\n`);
}
