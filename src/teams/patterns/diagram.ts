import { type Edge, flowchart, type Shape } from "../../platform/mermaid.ts";
import { stepExits, stepNamed } from "./flow.ts";
import { DONE, isEnd, isRouter, type Pattern, type Step } from "./pattern.ts";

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
