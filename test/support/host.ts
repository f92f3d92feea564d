import { copilotHost } from "../../src/copilot/acp.ts";
import { startAgents } from "../../src/copilot/host.ts";
import { installGuard } from "../../src/guard/guard.ts";
import { withCleanup } from "../../src/platform/async.ts";

const agents = { worker: "---\nname: worker\ndescription: Works.\n---\nRole: worker\n" };

/** Lends `work` a function that takes one turn on the box's `copilot`, and the events of all turns. */
export function withHost(box, setup, work) {
  return withCleanup((defer) => {
    const host = copilotHost(box.env);
    const guard = installGuard(box.root, box.env);
    defer(guard.dispose);
    const defaults = { cwd: box.root, language: "en", servers: {}, passed: [], yolo: true, agents };
    const agent = startAgents(host, guard, { ...defaults, ...setup }, defer);
    const events = [];
    const observe = (event) => events.push(event);
    const turn = (prompt, { signal = new AbortController().signal, ...more } = {}) =>
      agent({ key: "worker#1", agent: "worker", prompt, observe, ...more }, signal);
    return work(turn, events);
  });
}
