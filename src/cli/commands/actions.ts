// The subcommands of `review` that the GitHub Actions workflow uses, and that carry a queue between clones.

import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { openRepo } from "../../git/git.ts";
import { thisRepository } from "../../github/repository.ts";
import { requirePerson } from "../../guard/variables.ts";
import { compact, unique, uniqueBy } from "../../platform/collections.ts";
import { parseJsonc } from "../../platform/data-files.ts";
import { UserError } from "../../platform/errors.ts";
import { count } from "../../platform/text.ts";
import { pullQueues } from "../../review/exchange/artifacts.ts";
import type { Merged } from "../../review/exchange/bundle.ts";
import { exportBundlesIn, mergeBundles, writeExportBundle } from "../../review/exchange/bundle.ts";
import { mayApply } from "../../review/issues/policy.ts";
import { type Item, isDraft, isUntouched, openQueue } from "../../review/queue.ts";
import type { ActionsEvent } from "../../review/triage/workflow.ts";
import { actionsEvent, commentOnOutcomes, planJobs } from "../../review/triage/workflow.ts";
import { installedPattern, loadConfig, openProject } from "../../teams/project.ts";
import { command, type Result } from "../command.ts";
import { decideEach, type Failure, openReviewService } from "../decisions.ts";
import { EXIT, note, warn } from "../output.ts";
import { itemJson, itemTable } from "../views/items.ts";
import { skipLines } from "./triage.ts";

const pull = command({
  name: "pull",
  summary: "add the workflow's items to your own queue",
  examples: ["review pull"],
  run: async ({ dir }) => mergeResult(dir, await pullQueues(openReviewService(dir))),
});

const exportQueue = command({
  name: "export <folder>",
  summary: "write the queue, its drafts' commits and the journals into a new folder",
  examples: ["review export ../handover"],
  run({ dir }, [name = ""]) {
    const [repo, folder] = [openRepo(dir), resolve(dir, name)];
    const exported = writeExportBundle(repo, openQueue(repo), folder);
    const items = [...exported.items.values()].map((item) => itemJson(item, repo.root));
    return { json: { folder, items }, text: `Wrote ${count(items.length, "item")} to ${folder}.` };
  },
});

const importQueue = command({
  name: "import <folder>",
  summary: "add the items of an exported folder, or of a folder of them",
  flags: { "--apply": "import only the proposals, and apply those that policy allows" },
  examples: ["review import ../handover"],
  async run({ dir, apply }, [name = ""]) {
    requirePerson();
    const service = openReviewService(dir);
    const folders = exportBundlesIn(resolve(dir, name));
    const hint = "Name a folder that `agent-patterns review export` wrote.";
    if (folders.length === 0) throw new UserError("no-parcel", `${name} holds no exported queue.`, hint);
    if (!apply) return mergeResult(dir, mergeBundles(service, folders));
    const { publish, triage } = loadConfig(service.repo);
    const { name: repo } = await thisRepository(service.github);
    const merges = mergeBundles(service, folders, { repo, cap: triage.cap });
    const isAllowed = (item: Item): unknown =>
      isDraft(item)
        ? publish === "draft" && item.draft.imported && isUntouched(item)
        : mayApply(triage.apply, item, service.queue);
    // An earlier import may have failed before it had applied them all.
    const allowed = unique(merges.flatMap(({ items, known }) => [...items, ...known])).filter(isAllowed);
    const failures = await decideEach(allowed, (item) => service.approve(item, "policy"));
    const hasFailed = failures.length > 0 || merges.some(({ refused }) => refused.length > 0);
    return { ...mergeResult(dir, merges, failures), exitCode: hasFailed ? EXIT.error : EXIT.done };
  },
});

function mergeResult(dir: string, merges: Merged[], failures: Failure[] = []): Result {
  const items = merges.flatMap((each) => each.items);
  const all = merges.flatMap((each) => each.refused);
  const refused = uniqueBy(all, ({ id }) => id);
  for (const { id, reason } of refused) warn(`${id} is left out. ${reason}`);
  const waiting = items.filter(({ state }) => state === "pending");
  const total = `${count(items.length, "new item")}, with ${waiting.length} left for a person.`;
  const json = { items: items.map((item) => itemJson(item, dir)), refused, failures };
  return { json, text: [waiting.length > 0 && `${itemTable(waiting, dir)}\n`, total] };
}

const plan = command({
  name: "plan <event>",
  summary: "print the workflow's matrix of jobs for an event, as a step's output",
  operands: ["the file with the event's payload"],
  examples: ['review plan "$GITHUB_EVENT_PATH" >> "$GITHUB_OUTPUT"'],
  async run({ dir, json }, [file = ""]) {
    const service = openReviewService(dir);
    const project = openProject(service.repo, []);
    const planned = await planJobs(service, project.config.triage, readEvent(dir, file));
    // A label or an input can say anything. Only an installed pattern's name may reach the matrix.
    for (const { pattern } of planned.jobs) if (pattern) installedPattern(project, pattern);
    const ignored = planned.ignored && `The event is ignored. ${planned.ignored}`;
    for (const line of json ? [] : compact([ignored, ...skipLines(planned.skipped)])) note(line);
    return { json: planned, text: `jobs=${JSON.stringify(planned.jobs)}` };
  },
});

const comment = command({
  name: "comment <event> <folder>",
  summary: "tell the issues of an event what became of the team that it started",
  operands: ["the file with the event's payload", "the jobs' artifacts"],
  flags: { "--log <url>": "the address of the workflow's log" },
  examples: ['review comment "$GITHUB_EVENT_PATH" ../work'],
  async run({ dir, log }, [file = "", folder = ""]) {
    requirePerson();
    const service = openReviewService(dir);
    const outcomes = { event: readEvent(dir, file), folder: resolve(dir, folder), log };
    const issues = await commentOnOutcomes(service, openProject(service.repo, []), outcomes);
    return { json: { issues }, text: `Commented on ${count(issues.length, "issue")}.` };
  },
});

function readEvent(dir: string, file: string): ActionsEvent {
  return parseJsonc(file, readFileSync(resolve(dir, file), "utf8"), actionsEvent);
}

export const ACTIONS_COMMANDS = [pull, exportQueue, importQueue, plan, comment];
