import { openRepo } from "../../git/git.ts";
import { isGuarded, requirePerson } from "../../guard/variables.ts";
import { unique } from "../../platform/collections.ts";
import { misuse, userErrorOnly } from "../../platform/errors.ts";
import { suggest } from "../../platform/spelling.ts";
import { count, joinParts, oneLine } from "../../platform/text.ts";
import { draftDiff, staleness } from "../../review/drafts/changes.ts";
import { ACTIONS, CONFIDENCES, STATES, type State } from "../../review/events.ts";
import { calibrate, noteReverts } from "../../review/issues/audit.ts";
import type { DraftItem, Item } from "../../review/queue.ts";
import { findItem, isAboutIssue, isDraft, matching, openQueue } from "../../review/queue.ts";
import { loadConfig } from "../../teams/project.ts";
import { type CommandSpec, command } from "../command.ts";
import { decideEach, openReviewService, stepThrough } from "../decisions.ts";
import { positiveInteger } from "../flags.ts";
import { color, EXIT, note, page, paintedDiff, print, warn, wrap } from "../output.ts";
import { canAsk } from "../terminal.ts";
import { calibrationText } from "../views/calibration.ts";
import { itemDetail, itemJson, itemTable, outcomeLine, waitLines } from "../views/items.ts";
import { ACTIONS_COMMANDS } from "./actions.ts";

const MAX_ROWS = 200;

function filters(state: State) {
  return {
    "--action <action>": ["only this action", ACTIONS],
    "--confidence <level>": ["only this confidence", [...CONFIDENCES, "none"]],
    "--value <value>": "only this label, type, field value, assignee or reason",
    "--issue <number>": ["only this issue", positiveInteger],
    "--state <state>": [`only this state, instead of ${state}`, STATES],
  } as const;
}

const list = command({
  name: "list",
  summary: "list the items and, at a terminal, step through them (the default)",
  flags: {
    ...filters("pending"),
    "--all": "list the items of every state",
    "--no-ask": "only list, even at a terminal",
  },
  examples: ["review list --no-ask", "review --state applied"],
  // The default command is handed every mistyped word.
  objection({ parser }, [word]) {
    if (word === undefined) return;
    const names = parser.parent?.commands.map((each) => each.name()) ?? [];
    const isId = /^[0-9a-f]{4,10}$/.test(word);
    const fix = isId ? `To see that item: review show ${word}` : suggest(word, names);
    return `review has no command "${oneLine(word)}". ${fix}`;
  },
  async run(options) {
    const { all, state = all ? undefined : "pending" } = options;
    const service = openReviewService(options.dir);
    const { queue, repo } = service;
    const items = matching(queue, { ...options, state });
    if (options.json) return { json: { items: items.map((item) => itemJson(item, repo.root)) } };
    const aside = (text: string): void => print(color.dim(wrap(text)));
    if (items.length > MAX_ROWS)
      aside(`The latest ${MAX_ROWS} of ${count(items.length, "item")}. Use a filter or --json for others.`);
    print(items.length > 0 ? itemTable(items.slice(-MAX_ROWS), repo.root) : `No ${state ?? "such"} items.`);
    const unjudged = state === "pending" && matching(queue, { state: "applied" }).filter(isAboutIssue).length;
    if (unjudged)
      aside(`\nPolicy applied ${count(unjudged, "more item")}: \`agent-patterns review --state applied\`.`);
    const open = items.filter((it) => it.state === "pending" || (it.state === "applied" && !isDraft(it)));
    if (open.length === 0 || all) return;
    if (options.ask && canAsk() && process.stdout.isTTY && !isGuarded())
      return { exitCode: Math.min(EXIT.error, (await stepThrough(service, open, options)).length) };
    aside("\nDecide with `agent-patterns review approve|dismiss|undo <id…>`, or by a filter.");
  },
});

const show = command({
  name: "show [id]",
  summary: "show one item in full",
  operands: ["by default the latest draft"],
  flags: { "--diff": "add a draft's patch" },
  examples: ["review show 3f9a1c --diff"],
  run(options, [id]) {
    const repo = openRepo(options.dir);
    const item = findItem(openQueue(repo), id);
    const diff = options.diff && isDraft(item) ? draftDiff(repo.root, item.draft, "--patch") : undefined;
    const detail = itemDetail(repo.root, item, { whole: true });
    const text = joinParts([detail, diff && paintedDiff(diff), outcomeLine(item)], "\n\n");
    if (!diff || options.json) return { json: { ...itemJson(item, repo.root), diff }, text };
    page(repo.root, text, process.stdout);
  },
});

function decision(verb: "approve" | "dismiss" | "undo", summary: string): CommandSpec {
  const usual = verb === "undo" ? "applied" : "pending";
  return command({
    name: `${verb} [id...]`,
    summary,
    operands: ["ids of items or of runs, or four characters or more of one"],
    flags: {
      ...filters(usual),
      "--all": `every ${usual} item${verb === "approve" ? ", except drafts with a reason to wait" : ""}`,
      "--dry-run": "list the items, and decide nothing",
    },
    examples: [`review ${verb} 3f9a1c`, `review ${verb} --action add_label --value bug`],
    async run(options, ids) {
      requirePerson();
      const { all, action, confidence, value, issue, state = usual, dryRun } = options;
      const isFiltered = Boolean(all || action || confidence || value || issue || options.state);
      const hint = "Give ids from `agent-patterns review`, a filter such as --action add_label, or --all.";
      if (isFiltered === ids.length > 0)
        throw misuse(isFiltered ? "Give ids or a filter, not both." : `Say what to ${verb}.`, hint);
      const service = openReviewService(options.dir);
      const [{ queue }, { root }] = [service, service.repo];
      const named = unique(ids.map((id) => findItem(queue, id)));
      const matches = isFiltered ? matching(queue, { ...options, state }) : named;
      const tell = options.json ? note : print;
      const waits = (item: Item): item is DraftItem =>
        verb === "approve" && isDraft(item) && item.state === "pending" && waitLines(root, item).length > 0;
      const tried = matches.filter((item) => !(isFiltered && waits(item) && !staleness(root, item.draft)));
      const advice =
        verb === "undo" && !options.state ? " For others, add --state approved or dismissed." : "";
      if (matches.length === 0) tell(`No ${state} item matches.${advice}`);
      if (dryRun && tried.length > 0)
        tell(`${itemTable(tried, root)}\n\nThis was a dry run. Nothing was decided.`);
      const decide = (item: Item): Promise<void> => {
        if (waits(item) && !isFiltered)
          tell([`${item.id}  is published in spite of:`, ...waitLines(root, item)].join("\n  "));
        return service[verb](item, isFiltered ? "filter" : "person");
      };
      const failures = dryRun ? [] : await decideEach(tried, decide, tell);
      // Some reasons to wait are known only once GitHub has been asked.
      const skipped = matches.filter(waits).filter((item) => isFiltered && !(dryRun && tried.includes(item)));
      for (const item of skipped) {
        const anyway = `To publish it all the same: agent-patterns review approve ${item.id}`;
        const head = `${item.id}  skipped  ${oneLine(item.draft.title)}`;
        tell([head, ...waitLines(root, item), anyway].join("\n  "));
      }
      const items = matches.filter((item) => !skipped.some(({ id }) => id === item.id));
      const exitCode = Number(failures.length > 0 || items.some(({ state }) => state === "invalidated"));
      const asJson = (some: Item[]): object[] => some.map((item) => itemJson(item, root));
      return { json: { items: asJson(items), skipped: asJson(skipped), failures }, exitCode };
    },
  });
}

const requeue = command({
  name: "requeue [id]",
  summary: "queue a draft again after you have amended or added to its branch",
  operands: ["by default the latest draft"],
  examples: ["review requeue 3f9a1c"],
  async run({ dir }, [id]) {
    const service = openReviewService(dir);
    const old = findItem(service.queue, id);
    if (!isDraft(old)) {
      const hint = `Have its issue read again with \`agent-patterns triage ${old.reading.issue} --again\`.`;
      throw misuse(`${old.id} is not a draft.`, hint);
    }
    const [item, { root }] = [findItem(service.queue, await service.requeue(old)), service.repo];
    const outcome =
      item === old ? "Its branch has not changed, so it is still pending." : "It is queued again.";
    const next = `\n${outcome} Publish it with \`agent-patterns review approve ${item.id}\`.`;
    return { json: itemJson(item, root), text: [itemDetail(root, item), next] };
  },
});

const audit = command({
  name: "audit",
  summary: "compare the model's confidence with what people decided",
  flags: { "--offline": "do not ask GitHub what has been reverted" },
  examples: ["review audit"],
  async run({ dir, offline }) {
    const { repo, queue, github } = openReviewService(dir);
    const rules = loadConfig(repo).triage.apply;
    // The history is worth showing even when GitHub cannot be reached.
    const fault = !offline && (await noteReverts(github, queue).catch(userErrorOnly));
    if (fault) warn(`Recent reverts on GitHub are not counted. ${fault.message}`);
    const found = calibrate(queue, rules);
    const mistakes = found.mistakes.map((item) => itemJson(item, repo.root));
    const text =
      found.rows.length > 0 ? calibrationText(found) : "Nothing to audit yet. Run `agent-patterns triage`.";
    return { json: { ...found, mistakes, checkedGitHub: !offline && !fault }, text };
  },
});

export const review = command({
  name: "review",
  summary: "decide on the draft PRs and triage proposals that wait for a person",
  examples: ["review", "review --json", "review approve --action add_label"],
  commands: [
    ...[list, show, decision("approve", "apply items, or confirm ones that policy applied")],
    decision("dismiss", "reject items"),
    decision("undo", "revert changes to issues, or put dismissed items back in the queue"),
    ...[requeue, audit, ...ACTIONS_COMMANDS],
  ],
  configure: ({ commands }) =>
    commands.slice(-ACTIONS_COMMANDS.length).map((each) => each.helpGroup("With GitHub Actions:")),
});
