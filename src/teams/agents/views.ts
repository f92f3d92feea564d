import { compact } from "../../platform/collections.ts";
import { codeList, inline } from "../../platform/markdown.ts";
import { type Edge, flowchart, type Shape } from "../../platform/mermaid.ts";
import { commandLine } from "../../platform/shell.ts";
import type { Language } from "../../platform/templates.ts";
import { joinParts, oneLine } from "../../platform/text.ts";
import { maxEntries, stepExits, stepNamed } from "../patterns/flow.ts";
import type { AskStep, Pattern, Role, Step } from "../patterns/pattern.ts";
import { allSteps, DONE, isEnd, isRouter, patternNamed, UNRESOLVED } from "../patterns/pattern.ts";
import type { Description } from "../patterns/schema.ts";
import type { Teams } from "../project.ts";

// The facts that the templates put into words. Mustache looks a missing key up in the enclosing
// section, so every key is given, as false where it does not apply.

export function inLanguage(description: Description, language: Language): string {
  return oneLine(typeof description === "string" ? description : (description[language] ?? description.en));
}

/** The steps in reading order, nested ones after their `each`. With `choosesItself`, the lead calls no router. */
export function stepViews(steps: readonly Step[], choosesItself: boolean, prefix = ""): object[] {
  const target = (name: string): object => ({
    step: name !== DONE && name !== UNRESOLVED && name,
    done: name === DONE && prefix === "",
    taskDone: name === DONE && prefix !== "",
    unresolved: name === UNRESOLVED,
  });
  // The steps that routing adds are told in the table of teams.
  const written = steps.filter((step) => step.name === step.path.at(-1));

  return written.flatMap((step, index) => {
    const routing = isRouter(step);
    const view = {
      marker: prefix === "" ? `${index + 1}.` : `${prefix}-`,
      name: step.name,
      ask: step.kind === "ask" && { ...askView(step), choosesItself: choosesItself && routing },
      each: step.kind === "each" && !step.overDiff,
      diff: step.kind === "each" && step.overDiff,
      use: step.kind === "use" && { pattern: step.pattern },
      run: step.kind === "run" && { command: inline(commandLine(step.command)) },
      choices: routing ? [] : [...step.choices].map(([choice, name]) => ({ choice, to: target(name) })),
      next: (routing || step.choices.size === 0) && { to: target(step.next) },
      limit: step.max !== undefined && { max: step.max, to: target(step.else) },
    };
    return [view, ...(step.kind === "each" ? stepViews(step.steps, choosesItself, `${prefix}   `) : [])];
  });
}

function askView(step: AskStep): object {
  const floors = joinParts(step.roles.map(floorsText), ", ");
  const other = step.vetoTo;
  return {
    agents: codeList(step.roles.map((role) => role.agent)),
    several: step.roles.length > 1,
    verify: step.verify,
    tasks: step.returns === "tasks",
    routing: step.returns === "pattern",
    veto: other !== undefined &&
      (step.verify || floors !== "") && { floors, pass: codeList(step.passing), other },
  };
}

export function limitViews(pattern: Pattern): object[] {
  const entries = maxEntries(pattern.steps);
  return allSteps(pattern.steps)
    .filter((step) => step.max !== undefined || (step.kind === "ask" && (entries.get(step) ?? 0) > 1))
    .map((step) => ({ name: step.name, max: entries.get(step) ?? step.max, perTask: !entries.has(step) }));
}

/** The teams that the pattern's router chooses among. */
export function routesView({ catalog, config }: Teams, pattern: Pattern): object | false {
  const routers = allSteps(pattern.steps).filter(isRouter);
  const teams = [...new Set(routers.flatMap((step) => [...step.choices.keys()]))].map((name) => {
    const { spec, edits } = patternNamed(catalog, name);
    const { triggers = [], preferred = false } = spec;
    const description = inline(inLanguage(spec.description, config.language));
    return { name, description, preferred, edits, triggers: inline(triggers.join(", ")) };
  });
  return teams.length > 0 && { teams };
}

function floorsText({ rubric }: Role): string {
  return Object.entries(rubric)
    .map((floor) => floor.join(" "))
    .join(", ");
}

/** What the role's reply must end with at this step, for reply.md: in its agent file and in each turn. */
export function replyView(step: AskStep, role: Role): object | false {
  const choices = codeList([...step.choices.keys()]);
  const [tasks, routing] = [step.returns === "tasks", isRouter(step)];
  const scores = Object.keys(role.rubric).map((name) => `"${name}": 0`);
  const fields = compact([
    choices && '"choice": "…"',
    scores.length > 0 && `"scores": { ${scores.join(", ")} }`,
    tasks && '"tasks": [{ "id": "model", "task": "…", "after": [] }]',
  ]);
  const shape = `{ ${fields.join(", ")} }`;
  return fields.length > 0 && { step: step.name, shape, choices, routing, floors: floorsText(role), tasks };
}

/** The pattern's flow as Mermaid. It uses only the pattern's own words, so it serves every language. */
export function diagram(pattern: Pattern): string {
  const links: Edge<Step | string>[] = [];

  const draw = (steps: readonly Step[], outer: (target: string) => Step | string): Shape<Step | string>[] => {
    const resolve = (target: string): Step | string => stepNamed(steps, target) ?? outer(target);
    return steps.map((step) => {
      const choices = [...step.choices.keys()];
      for (const [index, target] of stepExits(step).entries()) {
        const label = isRouter(step) ? undefined : choices[index];
        links.push({ from: step, to: resolve(target), label });
      }
      if (step.max)
        links.push({ from: step, to: resolve(step.else), label: `after ${step.max}`, dotted: true });
      if (step.kind !== "each")
        return { id: step, label: stepLabel(step), form: step.kind === "ask" ? "box" : "call" };

      const taskDone = `${step.path.join(".")}.done`;
      const inside = draw(step.steps, (target) => (target === DONE ? taskDone : resolve(target)));
      inside.push({ id: taskDone, label: "task done", form: "end" });
      const label = `${step.name}: each ${step.overDiff ? "part of the diff" : "task"}`;
      return { id: step, label, form: "box", inside };
    });
  };

  const shapes = draw(pattern.steps, (end) => end);
  const ends = new Set(links.flatMap(({ to }) => (typeof to === "string" && isEnd(to) ? [to] : [])));
  for (const end of ends) {
    shapes.push({ id: end, label: end, form: "end" });
    if (pattern.finally) links.push({ from: end, to: "finally" });
  }
  if (pattern.finally) shapes.push({ id: "finally", label: pattern.finally.name, form: "box" });
  return flowchart(shapes, links);
}

function stepLabel(step: Step): string {
  if (step.kind === "use") return step.pattern;
  if (step.kind !== "ask") return `run: ${step.name}`;
  const roles = step.roles.map((role) => role.name).join(" + ");
  return (roles === step.name ? roles : `${step.name}: ${roles}`) + (step.verify ? " (verify)" : "");
}
