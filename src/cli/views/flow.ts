import { compact } from "../../platform/collections.ts";
import { commandLine } from "../../platform/shell.ts";
import { joinParts, oneLine } from "../../platform/text.ts";
import { stepExits } from "../../teams/patterns/flow.ts";
import { isRouter, type Pattern, type Step } from "../../teams/patterns/pattern.ts";
import { color, wrap } from "../output.ts";

/** The pattern's flow, drawn for a terminal. */
export function flowText(pattern: Pattern): string {
  const last =
    pattern.finally && `■ ${color.bold(pattern.finally.name)}  ${color.dim("once, whatever the outcome")}`;
  return wrap(joinParts([...drawSteps(pattern.steps), last]));
}

function drawSteps(steps: readonly Step[]): string[] {
  // The steps that routing adds are drawn as the router's choices.
  const written = steps.filter((step) => step.name === step.path.at(-1));
  return written.flatMap((step, index) => {
    const choices = [...step.choices.keys()];
    const arrow = (target: string): string =>
      written.slice(0, index + 1).some(({ name }) => name === target) ? `↺ ${target}` : `→ ${target}`;
    const fallsThrough = choices.length === 0 && step.next === written[index + 1]?.name;
    const exits = stepExits(step).map((target, at) =>
      choices[at] && !isRouter(step) ? `${choices[at]} ${arrow(target)}` : arrow(target),
    );
    return [
      `● ${color.bold(step.name)}  ${color.dim(stepFacts(step).join("; "))}`.trimEnd(),
      ...(step.kind === "each" ? drawSteps(step.steps).map((line) => `│   ${line}`) : []),
      ...(fallsThrough ? ["│"] : exits.map((exit, at) => `${at === exits.length - 1 ? "└" : "├"}─ ${exit}`)),
    ];
  });
}

function stepFacts(step: Step): string[] {
  const limit = step.max === undefined ? [] : [`at most ${step.max} times, then ${step.else}`];
  if (step.kind === "each")
    return [step.overDiff ? "for each part of the diff" : `for each task from ${step.source}`, ...limit];
  if (step.kind === "use") return [`runs ${step.pattern}`, ...limit];
  if (step.kind === "run") return [`$ ${oneLine(commandLine(step.command))}`, ...limit];

  const roles = step.roles.map((role) => role.name).join(" + ");
  const floors = step.roles.flatMap(({ rubric }) => Object.entries(rubric).map((floor) => floor.join(" ≥ ")));
  const duties = [step.returns === "tasks" && "returns tasks", step.verify && "verifies first"];
  return compact([roles !== step.name && roles, ...duties, floors.join(", "), ...limit]);
}
